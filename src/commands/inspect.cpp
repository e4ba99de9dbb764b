#include "commands/inspect.hpp"

#include "commands/console.hpp"
#include "commands/document_view.hpp"
#include "commands/saved_tokenizer.hpp"
#include "core/numbers.hpp"
#include "report/summary.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {
namespace {

std::string show_document(const Layout& layout, const Index& index, uint64_t number, bool json) {
  if (number >= index.documents()) {
    throw Error("{} has {}; give --document a number from 0 to {}", layout.folder().string(),
                format_count(index.documents(), "document"), index.documents() - 1);
  }
  const Document document = read_document(layout, index, number);
  const Tokenizer tokenizer(TokenizerSource::find(layout.tokenizer()), tokenizer_options_of(index));
  if (json)
    return fmt::format("{{\"document\":{},{}}}\n", number, document_json(tokenizer, document));
  return fmt::format("Document {}: {}, {}", number, format_count(document.ids.size(), "token"),
                     describe_document(tokenizer, document));
}

}  // namespace

void inspect(const InspectOptions& options) {
  const Layout layout(options.folder);
  const Index index = read_index(layout);
  if (options.document) {
    print_result(show_document(layout, index, *options.document, options.json));
  } else if (options.json) {
    print_result(report_json(index, read_report(layout)));
  } else {
    print_result(summarize(layout, index, read_report(layout)));
  }
}

}  // namespace tokenmill
