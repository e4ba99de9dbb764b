#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "export/formats.hpp"
#include "options/option.hpp"
#include "options/option_values.hpp"
#include "storage/file.hpp"

namespace tokenmill {

enum class Side : uint8_t { train, validation };
inline constexpr std::array<std::string_view, 2> kSideNames{"train", "validation"};

enum class SplitRule : uint8_t { position, content };
inline constexpr std::array<std::string_view, 2> kSplitRuleNames{"position", "content"};

struct ExportOptions {
  [[nodiscard]] bool is_mix() const { return !weights.empty() || tokens; }

  std::vector<fs::path> folders;
  const ExportFormat* format = nullptr;
  fs::path output;

  /// Unset for all documents.
  std::optional<Side> side;
  double validation_share = 0;
  SplitRule split_rule = SplitRule::position;
  /// Decides which documents are exported: the split, and a mix's partial epochs.
  uint64_t seed = 0;

  bool is_shuffled = false;
  uint64_t shuffle_seed = 0;

  /// One for each folder, or none.
  std::vector<double> weights;
  std::optional<uint64_t> tokens;

  /// The most tokens in a row of several documents.
  std::optional<uint64_t> pack;
  bool appends_eos = false;

  uint64_t file_size = 0;
  std::string tokenizer_name;
  fs::path media_folder;
  std::optional<uint64_t> memory_limit;
  bool overwrite = false;
  /// For the manifest.
  RecordedOptions recorded;
};

OptionTable export_option_table();
/// The operands are the datasets. Throws UsageError.
ExportOptions read_export_options(const OptionValues& values);

}  // namespace tokenmill
