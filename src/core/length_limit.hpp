#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tokenmill {

enum class Overlong : uint8_t { truncate, drop, split };
inline constexpr std::array<std::string_view, 3> kOverlongNames{"truncate", "drop", "split"};

/// The most ids of a document, BOS and EOS included, and what becomes of a longer one.
struct LengthLimit {
  std::optional<uint32_t> max;
  Overlong overlong = Overlong::truncate;
  /// A shorter document is dropped.
  uint32_t min = 0;
};

}  // namespace tokenmill
