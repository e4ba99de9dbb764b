#include "commands/inspect.hpp"

#include <nlohmann/json.hpp>

#include "pipeline/saved_options.hpp"
#include "report/document_view.hpp"
#include "report/json.hpp"
#include "report/summary.hpp"

namespace tokenmill {
namespace {

std::string show_document(const Layout& layout, const Index& index, uint64_t number, bool json) {
  if (number >= index.documents()) {
    throw Error("{} has {}; give --document a number from 0 to {}", layout.folder().string(),
                format_count(index.documents(), "document"), index.documents() - 1);
  }
  const Document document = read_document(layout, index, number);
  const SavedOptions saved = read_saved_tokenizing(index.job);
  const Tokenizer tokenizer(TokenizerSource::find(layout.tokenizer(), saved.tokenizer_rules()),
                            saved.tokenizing);
  if (json) {
    nlohmann::ordered_json object{{"document", number}};
    object.update(document_json(tokenizer, document));
    return to_json_text(object) + '\n';
  }
  return fmt::format("Document {}: {}, {}", number, format_count(document.ids.size(), "token"),
                     describe_document(tokenizer, document));
}

Invocation prepare_inspect(OptionValues& values) {
  InspectOptions options{only_folder("inspect", values), values.is_on("json")};
  if (const OptionValue* number = values.find("document")) options.document = number->count();
  return on_leader([options](Console& /*console*/) { return inspect(options); });
}

}  // namespace

std::string inspect(const InspectOptions& options) {
  const Layout layout(options.folder);
  const Index index = read_index(layout);
  if (options.document) return show_document(layout, index, *options.document, options.json);
  return options.json ? report_json(index, read_report(layout))
                      : summarize(layout, index, read_report(layout));
}

Command inspect_command() {
  return {"inspect",
          "DIR",
          "Show a dataset's summary, or one of its documents.",
          {{.name = "document",
            .type = ValueType::count,
            .placeholder = "N",
            .help = "decode document N, counted from 0, and name its origin",
            .effect = Effect::none},
           json_option()},
          prepare_inspect};
}

}  // namespace tokenmill
