#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tokenmill::jinja {

/// Where a byte came from: the template, or a label that the caller gave to a part of its data.
using Origin = uint32_t;

inline constexpr Origin kFromTemplate = 0;
/// Added to the origin of every byte that was written inside {% generation %}.
inline constexpr Origin kGenerated = 1U << 23U;
inline constexpr Origin kMaxLabel = kGenerated - 1;

/// The bytes from `begin` to the next run. An empty string of the data leaves an empty run.
struct Run {
  uint32_t begin = 0;
  Origin origin = kFromTemplate;
};

/// Valid UTF-8, with the origin of every byte. The first run begins at 0.
struct TracedText {
  std::string_view text;
  std::span<const Run> runs;

  [[nodiscard]] size_t end_of(size_t run) const {
    return run + 1 < runs.size() ? runs[run + 1].begin : text.size();
  }
};

}  // namespace tokenmill::jinja
