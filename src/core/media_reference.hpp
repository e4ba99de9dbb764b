#pragma once

// The names that a dataset gives to images that had no file of their own. docs/format.md describes
// them. A path from a record never contains "://", so the two cannot be confused.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace tokenmill {

inline constexpr std::string_view kInputScheme = "input://";
inline constexpr std::string_view kDatasetScheme = "dataset://";
inline constexpr std::string_view kMediaFolder = "media";

inline bool is_reference(std::string_view path) {
  return path.starts_with(kInputScheme) || path.starts_with(kDatasetScheme);
}

/// "dataset://media/3f/3f...png". The name is the XXH3-128 of `content`, so every rank and every
/// run gives a copy the same name.
std::string reference_to_copy(std::string_view content, std::string_view extension);

/// The same for content that `stream` gives in blocks to its argument.
using BlockVisitor = std::function<void(std::string_view)>;
std::string reference_to_copy(const std::function<void(const BlockVisitor&)>& stream,
                              std::string_view extension);

/// The path of a copy, relative to the dataset's folder. Unset unless `reference` has exactly the
/// form that `reference_to_copy` gives.
std::optional<std::string_view> path_of_copy(std::string_view reference);

}  // namespace tokenmill
