#include "export/export_options.hpp"

#include <fmt/ranges.h>

#include <string_view>
#include <utility>
#include <vector>

#include "pipeline/pass_options.hpp"
#include "report/html.hpp"

namespace tokenmill {
namespace {

std::vector<std::string_view> format_names() {
  std::vector<std::string_view> names;
  for (const ExportFormat& format : export_formats()) names.push_back(format.name);
  return names;
}

void store_format(const OptionValue& value, ExportOptions& options) {
  if (value.text() == "llama-factory") {
    throw UsageError("that export is in the Python package; run python -m tokenmill export");
  }
  options.format = &export_formats()[value.choice()];
}

void store_validation_share(const OptionValue& value, ExportOptions& options) {
  const bool is_share = value.number() > 0 && value.number() < 1;
  if (!is_share) value.refuse("a number between 0 and 1");
  options.split.validation_share = value.number();
}

const OptionRows<ExportOptions>& export_rows() {
  using Value = const OptionValue&;
  using Out = ExportOptions&;
  static const OptionRows<ExportOptions> rows{
      {{.name = "to",
        .placeholder = "FORMAT",
        .help = fmt::format("one of {}; for llama-factory, see python -m tokenmill",
                            fmt::join(format_names(), ", ")),
        .choices = format_names()},
       store_format},
      {{.name = "output",
        .type = ValueType::path,
        .placeholder = "PATH",
        .help = "for megatron, what comes before .bin and .idx; for cerebras, a folder",
        .effect = Effect::none,
        .letter = 'o'},
       [](Value value, Out out) { out.output = value.output_path(); }},
      {{.name = "split",
        .placeholder = "SIDE",
        .help = "train or validation (default: all documents)",
        .choices = choices_of(kSideNames)},
       [](Value value, Out out) { out.split.side = value.choice<Side>(); }},
      {{.name = "validation-share",
        .type = ValueType::number,
        .placeholder = "F",
        .help = "the share of the documents on that side",
        .default_value = "0.01"},
       store_validation_share},
      {{.name = "shuffle",
        .type = ValueType::flag,
        .help = "write the documents in a random order"},
       [](Value value, Out out) { out.split.is_shuffled = value.is_on(); }},
      {{.name = "seed",
        .type = ValueType::count,
        .placeholder = "N",
        .help = "of the split and the shuffle",
        .default_value = "0"},
       [](Value value, Out out) { out.split.seed = value.count(); }},
      {{.name = "file-size",
        .type = ValueType::size,
        .placeholder = "SIZE",
        .help = "for cerebras: of each file, unless that makes over 256",
        .default_value = "256M"},
       [](Value value, Out out) { out.file_size = value.size(); }},
      {{.name = "overwrite",
        .type = ValueType::flag,
        .help = "replace an earlier export",
        .effect = Effect::none},
       [](Value value, Out out) { out.overwrite = value.is_on(); }},
  };
  return rows;
}

}  // namespace

OptionTable export_option_table() {
  return join_tables({table_of(export_rows()), {memory_limit_option()}});
}

ExportOptions read_export_options(fs::path folder, const OptionValues& values) {
  ExportOptions options;
  options.folder = std::move(folder);
  values.require("to");
  store_values(export_rows(), values, options);
  values.require("output");
  if (!options.format->suffixes.empty() && !options.output.has_filename()) {
    values.all("output").back().refuse(
        fmt::format("what comes before {}, such as data/train", options.format->suffixes));
  }
  if (values.is_given("validation-share") && !values.is_given("split")) {
    throw UsageError("--validation-share needs a side; give --split train or --split validation");
  }
  options.memory_limit = read_memory_limit(values);
  return options;
}

}  // namespace tokenmill
