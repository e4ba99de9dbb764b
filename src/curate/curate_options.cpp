#include "curate/curate_options.hpp"

#include "document/length_options.hpp"
#include "filter/selection_options.hpp"
#include "options/option_rows.hpp"

namespace tokenmill {
namespace {

Kernel kernel_named(const OptionValue& value) {
  const std::vector<Kernel> kernels = supported_kernels();
  if (value.text() == "auto") return kernels.back();
  for (const Kernel kernel : kernels) {
    if (name_of(kernel) == value.text()) return kernel;
  }
  throw UsageError("this processor cannot run --kernel {}; leave the option out", value.text());
}

void store_list(const OptionValue& value, CurateOptions& options) {
  const std::string& text = value.text();
  const size_t equals = text.find('=');
  if (equals == 0 || equals == text.npos || equals + 1 == text.size())
    value.refuse("a kept field and a file, as in url=takedowns.txt");
  options.lists.push_back({text.substr(0, equals), text.substr(equals + 1)});
}

const OptionRows<CurateOptions>& curate_rows() {
  using Value = const OptionValue&;
  using Out = CurateOptions&;
  static const OptionRows<CurateOptions> rows{
      {{.name = "where",
        .placeholder = "CONDITION",
        .help = "keep only the documents whose kept field meets it, such as 'score >= 3'; may be "
                "repeated",
        .repeats = true},
       [](Value value, Out out) { out.conditions.push_back(read_condition(value)); }},
      {{.name = "remove",
        .placeholder = "FIELD=FILE",
        .help = "remove the documents whose kept field is a line of this file; may be repeated",
        .repeats = true},
       store_list},
      {{.name = "dedup",
        .placeholder = "KIND",
        .help = "remove duplicates: exact ones, or near ones too",
        .choices = choices_of(kDedupNames)},
       [](Value value, Out out) { out.dedup = value.choice<Dedup>(); }},
      {{.name = "threshold",
        .type = ValueType::number,
        .placeholder = "J",
        .help = "the Jaccard similarity of word 5-grams at which a document is a near duplicate",
        .default_value = "0.7"},
       [](Value value, Out out) {
         out.threshold = value.number();
         if (!(out.threshold >= 0.4 && out.threshold <= 1)) value.refuse("a number from 0.4 to 1");
       }},
      {{.name = "fold-numbers",
        .type = ValueType::flag,
        .help = "for near duplicates, read every run of digits as 0"},
       [](Value value, Out out) { out.folds_numbers = value.is_on(); }},
      {{.name = "against",
        .type = ValueType::folder,
        .placeholder = "DIR",
        .help = "also remove duplicates of this dataset's documents; may be repeated",
        .repeats = true},
       [](Value value, Out out) { out.against.emplace_back(value.text()); }},
      {{.name = "prefer",
        .placeholder = "FIELD",
        .help = "of duplicates, keep the one with the highest value of this kept field (default: "
                "keep the first)"},
       [](Value value, Out out) { out.prefer = value.utf8(); }},
      {{.name = "benchmark",
        .type = ValueType::path,
        .placeholder = "FILE",
        .help = "remove documents that contain an item of this file; may be repeated",
        .repeats = true},
       [](Value value, Out out) { out.benchmarks.push_back(value.text()); }},
      {{.name = "benchmark-field",
        .placeholder = "PATH",
        .help = "the field with an item's text; may be repeated",
        .default_value = "text",
        .repeats = true},
       [](Value value, Out out) { out.benchmark_fields.push_back(value.utf8()); }},
      {{.name = "benchmark-records",
        .placeholder = "PATH",
        .help = "where the list of items lies inside each .json file: examples, or data[].qas"},
       [](Value value, Out out) { out.benchmark_records = value.utf8(); }},
      {{.name = "benchmark-rule",
        .placeholder = "RULE",
        .help = "half: a document has over half of an item; 13-gram: it has any 13 words in a row",
        .default_value = "half",
        .choices = choices_of(kBenchmarkRuleNames)},
       [](Value value, Out out) { out.benchmark_rule = value.choice<BenchmarkRule>(); }},
      {{.name = "dry-run",
        .type = ValueType::flag,
        .help = "write the report and the lists of removals, and no dataset",
        .effect = Effect::none},
       [](Value value, Out out) { out.is_dry_run = value.is_on(); }},
      {{.name = "kernel",
        .placeholder = "NAME",
        .help =
            "the SIMD kernel for MinHash: auto, portable, avx2 or avx512; all give the same result",
        .default_value = "auto",
        .choices = {"auto", "portable", "avx2", "avx512"},
        .effect = Effect::none},
       [](Value value, Out out) { out.kernel = kernel_named(value); }},
  };
  return rows;
}

void refuse_unused(const OptionValues& values, std::initializer_list<std::string_view> names,
                   std::string_view step) {
  for (const std::string_view name : names) {
    if (values.is_given(name)) throw UsageError("--{} has no effect without {}", name, step);
  }
}

}  // namespace

OptionTable curate_option_table() {
  const OptionTable shared = pass_option_table();
  return join_tables({{*find_option(shared, "output"), *find_option(shared, "overwrite")},
                      table_of(curate_rows()),
                      table_of(length_rows()),
                      {memory_limit_option()}});
}

CurateOptions read_curate_options(const OptionValues& values) {
  CurateOptions options;
  store_values(curate_rows(), values, options);
  store_values(length_rows(), values, options.limit);
  check_length_options(values, options.limit);
  values.require("output");
  options.output.folder = values.find("output")->output_path();
  options.output.overwrite = values.is_on("overwrite");
  options.memory_limit = read_memory_limit(values);
  if (!options.dedup) refuse_unused(values, {"against", "prefer"}, "--dedup exact or --dedup near");
  if (options.dedup != Dedup::near)
    refuse_unused(values, {"threshold", "fold-numbers"}, "--dedup near");
  if (options.benchmarks.empty()) {
    refuse_unused(values, {"benchmark-field", "benchmark-records", "benchmark-rule"},
                  "--benchmark");
  }
  if (!options.dedup && options.benchmarks.empty() && options.conditions.empty() &&
      options.lists.empty() && !options.limit.max && options.limit.min == 0) {
    throw UsageError(
        "no step is named; give --dedup, --benchmark, --where, --remove, --min-length or "
        "--max-length");
  }
  return options;
}

}  // namespace tokenmill
