#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <tuple>

#include "core/numbers.hpp"

namespace tokenmill {

/// What is sent and sorted: some of one document. This header is followed by its content, which is
/// padded to whole words. So a document of any length is sorted in bounded memory.
struct Fragment {
  enum class Kind : uint16_t { ids, mask, fields };

  static constexpr uint64_t kMaxContent = 16 * kKiB;
  static constexpr uint64_t kHeaderWords = 3;
  static constexpr uint64_t kMaxWords = kHeaderWords + kMaxContent / sizeof(uint64_t);

  static const Fragment& at(const void* words) { return *static_cast<const Fragment*>(words); }

  [[nodiscard]] uint64_t words() const { return kHeaderWords + divide_up(bytes, sizeof(uint64_t)); }
  [[nodiscard]] std::string_view content() const {
    return {reinterpret_cast<const char*>(this + 1), bytes};
  }
  /// The header and the padded content.
  [[nodiscard]] std::string_view whole() const {
    return {reinterpret_cast<const char*>(this), words() * sizeof(uint64_t)};
  }

  [[nodiscard]] bool precedes(const Fragment& other) const {
    return std::tie(slot, document, part) < std::tie(other.slot, other.document, other.part);
  }

  uint64_t slot;
  uint64_t document;
  uint32_t part;  // From 0 in each document.
  uint16_t bytes;
  Kind kind;
};
static_assert(sizeof(Fragment) == Fragment::kHeaderWords * sizeof(uint64_t));

}  // namespace tokenmill
