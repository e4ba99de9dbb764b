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

  /// Whether a document of this length is truncated or split.
  [[nodiscard]] bool cuts(uint64_t tokens) const {
    return max && tokens > *max && overlong != Overlong::drop;
  }

  /// The documents that are made of one that is not dropped. All but the last have `max` ids.
  struct Pieces {
    uint64_t count = 1;
    uint64_t last = 0;
    /// A rest that is shorter than `min` is left out.
    bool lose_rest = false;
  };
  [[nodiscard]] Pieces pieces_of(uint64_t tokens) const {
    if (!cuts(tokens)) return {1, tokens};
    if (overlong == Overlong::truncate) return {1, *max};
    const uint64_t rest = tokens % *max;
    if (rest > 0 && rest >= min) return {tokens / *max + 1, rest};
    return {tokens / *max, *max, rest > 0};
  }

  /// Calls `visit(length)` for each of those.
  template <class Visit>
  void for_each_piece(uint64_t tokens, Visit visit) const {
    const Pieces pieces = pieces_of(tokens);
    for (uint64_t piece = 1; piece < pieces.count; ++piece) visit(uint64_t{*max});
    visit(pieces.last);
  }
};

}  // namespace tokenmill
