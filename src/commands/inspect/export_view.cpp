#include "commands/inspect/export_view.hpp"

#include <fmt/ranges.h>

#include <map>

#include "commands/inspect/inspected.hpp"
#include "core/machine.hpp"
#include "core/utf8.hpp"
#include "dataset/permutation.hpp"
#include "export/trace/traced_export.hpp"
#include "report/json.hpp"

namespace tokenmill {
namespace {

std::string summarize_export(const fs::path& output, const nlohmann::ordered_json& manifest) {
  std::string text = fmt::format(
      "{}: an export to {}, with {} and {} in {}\n", printable(output.native()),
      manifest.at("format").get<std::string>(), format_count(manifest.at("sequences"), "sequence"),
      format_count(manifest.at("tokens"), "token"),
      format_count(manifest.at("files").size(), "file"));
  for (const auto& source : manifest.at("sources")) {
    text += fmt::format(
        "  Dataset        {}, digest {}: {}, {:.2f} epochs\n",
        printable(source.at("dataset").get<std::string>()), source.at("digest").get<std::string>(),
        format_count(source.at("tokens"), "token"), source.at("epochs").get<double>());
  }
  for (const auto& option : manifest.at("options").items()) {
    const auto values = option.value().get<std::vector<std::string>>();
    text += fmt::format("  Option         --{} {}\n", option.key(),
                        printable(fmt::format("{}", fmt::join(values, " "))));
  }
  return text;
}

class SequenceShower {
 public:
  SequenceShower(const TracedExport& traced, bool json) : traced_(traced), json_(json) {}

  std::string show(const TracedSequence& sequence) {
    nlohmann::ordered_json object{{"sequence", sequence.number},
                                  {"export_file", sequence.file},
                                  {"first_token", sequence.first_token}};
    std::string text = fmt::format("Sequence {}: in {}, from token {}\n", sequence.number,
                                   printable(sequence.file), sequence.first_token);
    for (const auto& [source, number] : sequence.parts) {
      if (!datasets_.contains(source))
        datasets_.emplace(source, traced_.find_dataset(source, number));
      const Inspected& dataset = datasets_.at(source);
      const std::string folder = dataset.layout.folder();
      if (json_) {
        nlohmann::ordered_json document{{"dataset", folder}};
        document.update(dataset.json_of(number));
        if (sequence.parts.size() == 1) object.update(document);
        object["documents"].push_back(std::move(document));
      } else {
        text += fmt::format("\nDocument {} of {}: {}", number, printable(folder),
                            dataset.describe(number));
      }
    }
    return json_ ? to_json_text(object) + '\n' : text;
  }

 private:
  const TracedExport& traced_;
  bool json_;
  std::map<size_t, Inspected> datasets_;
};

}  // namespace

std::string inspect_export(const fs::path& manifest, const InspectOptions& options) {
  const TracedExport traced(manifest);
  SequenceShower shower(traced, options.json);
  if (options.document) return shower.show(traced.sequence(*options.document));
  if (options.token) return shower.show(traced.sequence_at_token(*options.token));
  if (options.random == 0) {
    return options.json ? to_json_text(traced.manifest()) + '\n'
                        : summarize_export(options.folder, traced.manifest());
  }
  const Permutation order(traced.sequences(), options.seed.value_or(random_token()));
  std::string text;
  for (uint64_t i = 0; i < std::min(options.random, traced.sequences()); ++i)
    text += (i > 0 && !options.json ? "\n" : "") + shower.show(traced.sequence(order[i]));
  return text;
}

}  // namespace tokenmill
