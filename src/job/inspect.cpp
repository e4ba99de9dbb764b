#include "tokenmill/job/inspect.hpp"

#include <fmt/ranges.h>

#include "tokenmill/checkpoint/job_options.hpp"
#include "tokenmill/core/numbers.hpp"
#include "tokenmill/core/utf8.hpp"
#include "tokenmill/job/console.hpp"
#include "tokenmill/report/summary.hpp"
#include "tokenmill/tokenizer/tokenizer.hpp"

namespace tokenmill {
namespace {

// Corpus text keeps its lines and tabs, but may not steer the terminal.
std::string printable_lines(std::string_view text) {
  std::string shown;
  for (size_t end = 0; (end = text.find_first_of("\n\t")) != std::string_view::npos;) {
    shown += printable(text.substr(0, end)) + text[end];
    text.remove_prefix(end + 1);
  }
  return shown + printable(text);
}

std::string show_document(const Layout& layout, const Index& index, uint64_t number, bool json) {
  if (number >= index.documents()) {
    throw Error("{} has {}; give --document a number from 0 to {}", layout.folder().string(),
                format_count(index.documents(), "document"), index.documents() - 1);
  }
  const Document document = read_document(layout, index, number);
  const Tokenizer tokenizer(TokenizerSource::find(layout.tokenizer()),
                            tokenizing_in(index.job).options);
  const std::string text = tokenizer.decode(document.ids);
  if (json) {
    return fmt::format(R"({{"document":{},"file":{},"position":{},"text":{},"ids":[{}]}})", number,
                       json_string(document.origin.path), document.origin.position,
                       json_string(text), fmt::join(document.ids, ",")) +
           '\n';
  }
  constexpr size_t kIdsShown = 16;
  const std::span<const TokenId> ids = document.ids;
  const std::string shown = ids.size() <= kIdsShown
                                ? fmt::format("{}", fmt::join(ids, " "))
                                : fmt::format("{} ... {}", fmt::join(ids.first(kIdsShown - 4), " "),
                                              fmt::join(ids.last(4), " "));
  return fmt::format("Document {}: {}, from {}, position {}\nIds: {}\n\n{}\n", number,
                     format_count(ids.size(), "token"), printable(document.origin.path),
                     document.origin.position, shown, printable_lines(text));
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
