#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tokenmill/core/numbers.hpp"

namespace tokenmill {

enum class Format { text, jsonl };
inline constexpr std::array<std::string_view, 2> kFormatNames{"text", "jsonl"};

/// What one document of a plain text file is.
enum class DocumentUnit { line, paragraph, file, separated };
inline constexpr std::array<std::string_view, 4> kUnitNames{"line", "paragraph", "file",
                                                            "separated"};

inline constexpr std::string_view kDefaultField = "text";

/// Everything that decides which records the inputs hold.
struct ReadOptions {
  /// Unset: told from each file's name and content.
  std::optional<Format> format;
  std::string field{kDefaultField};
  DocumentUnit unit = DocumentUnit::line;
  /// For DocumentUnit::separated.
  std::string separator;
  uint64_t cut_text_at = 8 * kMiB;
  /// How far past a multiple of `cut_text_at` a cut looks for a line end or a space.
  uint64_t cut_reach = 64 * kKiB;
  uint64_t max_record_size = 64 * kMiB;
};

}  // namespace tokenmill
