#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/length_limit.hpp"
#include "filter/condition.hpp"
#include "pipeline/pass_options.hpp"
#include "tokenizer/kernel.hpp"

namespace tokenmill {

enum class Dedup : uint8_t { exact, near };
inline constexpr std::array<std::string_view, 2> kDedupNames{"exact", "near"};

/// When a document counts as containing a benchmark's item.
enum class BenchmarkRule : uint8_t {
  /// Over half of the item's words lie in 8-grams that the document has too.
  half,
  /// They share a 13-gram.
  any_13_gram,
};
inline constexpr std::array<std::string_view, 2> kBenchmarkRuleNames{"half", "13-gram"};

/// One --remove.
struct ListOption {
  std::string field;
  std::string file;
};

struct CurateOptions {
  fs::path source;
  OutputOptions output;
  bool is_dry_run = false;

  std::vector<Condition> conditions;
  std::vector<ListOption> lists;
  LengthLimit limit;

  std::optional<Dedup> dedup;
  double threshold = 0;
  bool folds_numbers = false;
  std::vector<fs::path> against;
  /// Empty: the first of the duplicates stays.
  std::string prefer;

  std::vector<std::string> benchmarks;
  std::vector<std::string> benchmark_fields;
  /// For .json files. Empty if their values are the items.
  std::string benchmark_records;
  BenchmarkRule benchmark_rule = BenchmarkRule::half;

  Kernel kernel = Kernel::portable;
  std::optional<uint64_t> memory_limit;
};

OptionTable curate_option_table();

/// Sets all but `source`. Throws UsageError.
CurateOptions read_curate_options(const OptionValues& values);

}  // namespace tokenmill
