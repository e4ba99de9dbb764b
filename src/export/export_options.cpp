#include "export/export_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <string_view>
#include <utility>
#include <vector>

#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "pipeline/pass_options.hpp"

namespace tokenmill {
namespace {

std::vector<std::string_view> format_names() {
  std::vector<std::string_view> names;
  for (const ExportFormat& format : export_formats()) names.push_back(format.name);
  return names;
}

void store_weights(const OptionValue& value, ExportOptions& options) {
  constexpr std::string_view kWanted = "a number for each dataset, such as 0.7,0.3";
  std::istringstream items(value.text() + ',');
  for (std::string item; std::getline(items, item, ',');) {
    char* end = nullptr;
    const double weight = std::strtod(item.c_str(), &end);
    if (end == item.c_str() || !trimmed(end).empty() || !(weight >= 0 && weight < 1e300))
      value.refuse(kWanted);
    options.weights.push_back(weight);
  }
  if (std::ranges::max(options.weights) == 0) value.refuse("a weight above 0 for some dataset");
}

// As in the literature, these count in powers of 1,000.
void store_tokens(const OptionValue& value, ExportOptions& options) {
  constexpr std::array<std::pair<std::string_view, double>, 6> kUnits{
      {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"b", 1e9}, {"g", 1e9}, {"t", 1e12}}};
  char* end = nullptr;
  const double number = std::strtod(value.text().c_str(), &end);
  for (const auto& [suffix, unit] : kUnits) {
    if (lowercase_ascii(end) == suffix && number * unit >= 1 && number * unit <= 1e15)
      options.tokens = std::llround(number * unit);
  }
  if (!options.tokens) value.refuse("a number of tokens, such as 500000, 20M, 1.5B or 2T");
}

void store_validation_share(const OptionValue& value, ExportOptions& options) {
  const bool is_share = value.number() > 0 && value.number() < 1;
  if (!is_share) value.refuse("a number between 0 and 1");
  options.validation_share = value.number();
}

const OptionRows<ExportOptions>& export_rows() {
  using Value = const OptionValue&;
  using Out = ExportOptions&;
  static const OptionRows<ExportOptions> rows{
      {{.name = "to",
        .placeholder = "FORMAT",
        .help = fmt::format("one of {}", fmt::join(format_names(), ", ")),
        .choices = format_names()},
       [](Value value, Out out) { out.format = &export_formats()[value.choice()]; }},
      {{.name = "output",
        .type = ValueType::path,
        .placeholder = "PATH",
        .help = "for megatron, what comes before .bin and .idx; otherwise a folder",
        .effect = Effect::none,
        .letter = 'o'},
       [](Value value, Out out) { out.output = value.output_path(); }},
      {{.name = "split",
        .placeholder = "SIDE",
        .help = "train or validation (default: all documents)",
        .choices = choices_of(kSideNames)},
       [](Value value, Out out) { out.side = value.choice<Side>(); }},
      {{.name = "validation-share",
        .type = ValueType::number,
        .placeholder = "F",
        .help = "the share of the documents on that side",
        .default_value = "0.01"},
       store_validation_share},
      {{.name = "split-by",
        .placeholder = "RULE",
        .help = "position, or content: a record then keeps its side through merges and curation",
        .default_value = "position",
        .choices = choices_of(kSplitRuleNames)},
       [](Value value, Out out) { out.split_rule = value.choice<SplitRule>(); }},
      {{.name = "weights",
        .placeholder = "A,B,...",
        .help = "mix the datasets in these shares of tokens"},
       store_weights},
      {{.name = "tokens",
        .placeholder = "N",
        .help =
            "the size of the mix, such as 20M or 1.5B (default: that of all datasets together)"},
       store_tokens},
      {{.name = "shuffle",
        .type = ValueType::flag,
        .help = "write the documents in a random order"},
       [](Value value, Out out) { out.is_shuffled = value.is_on(); }},
      {{.name = "seed",
        .type = ValueType::count,
        .placeholder = "N",
        .help = "of the split, of the sample in a mix, and of the shuffle",
        .default_value = "0"},
       [](Value value, Out out) { out.shuffle_seed = out.seed = value.count(); }},
      {{.name = "shuffle-seed",
        .type = ValueType::count,
        .placeholder = "N",
        .help = "of the order alone (default: --seed)"},
       [](Value value, Out out) { out.shuffle_seed = value.count(); }},
      {{.name = "pack",
        .type = ValueType::count,
        .placeholder = "N",
        .help = "for parquet: pack whole documents into rows of at most N tokens"},
       [](Value value, Out out) { out.pack = value.count(1, uint64_t{1} << 24U); }},
      {{.name = "append-eos",
        .type = ValueType::flag,
        .help = "end each document with the EOS, if it has none"},
       [](Value value, Out out) { out.appends_eos = value.is_on(); }},
      {{.name = "tokenizer-name",
        .placeholder = "NAME",
        .help =
            "for nanotron: its tokenizer_name_or_path (default: the dataset's tokenizer folder)"},
       [](Value value, Out out) { out.tokenizer_name = value.utf8(); }},
      {{.name = "file-size",
        .type = ValueType::size,
        .placeholder = "SIZE",
        .help = "about the size of the ids in each file of a folder",
        .default_value = "256M"},
       [](Value value, Out out) { out.file_size = value.size(); }},
      {{.name = "media-dir",
        .type = ValueType::folder,
        .placeholder = "DIR",
        .help = "for llama-factory: where the paths of media now start",
        .effect = Effect::none},
       [](Value value, Out out) { out.media_folder = value.local_path(); }},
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

ExportOptions read_export_options(const OptionValues& values) {
  ExportOptions options;
  options.folders.assign(values.operands().begin(), values.operands().end());
  if (options.folders.empty()) throw UsageError("no dataset is given; usage: {}", values.usage());
  values.require("to");
  store_values(export_rows(), values, options);
  values.require("output");
  if (!options.format->suffixes.empty() && !options.output.has_filename()) {
    values.all("output").back().refuse(
        fmt::format("what comes before {}, such as data/train", options.format->suffixes));
  }
  for (const std::string_view name : {"validation-share", "split-by"}) {
    if (!values.is_given(name) || options.side) continue;
    throw UsageError("--{} needs a side; give --split train or --split validation", name);
  }
  if (values.is_given("shuffle-seed") && !options.is_shuffled)
    throw UsageError("--shuffle-seed has no effect without --shuffle");
  const std::string_view format = options.format->name;
  for (const auto& [name, only] : {std::pair{"media-dir", "llama-factory"},
                                   {"pack", "parquet"},
                                   {"tokenizer-name", "nanotron"}}) {
    if (values.is_given(name) && format != only) throw UsageError("--{} needs --to {}", name, only);
  }
  if (options.appends_eos && (format == "jsonl" || format == "llama-factory"))
    throw UsageError("--append-eos is not for --to {}; leave it out", format);
  options.recorded = values.recorded();
  if (!options.weights.empty() && options.weights.size() != options.folders.size()) {
    throw UsageError("--weights has {} for {}; give one for each",
                     format_count(options.weights.size(), "number"),
                     format_count(options.folders.size(), "dataset"));
  }
  options.memory_limit = read_memory_limit(values);
  return options;
}

}  // namespace tokenmill
