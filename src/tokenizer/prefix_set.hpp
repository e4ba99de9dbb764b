#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tokenmill {

/// Strings with values, searched for the longest that a text starts with.
class PrefixSet {
 public:
  struct Entry {
    std::string text;  // Not empty.
    uint32_t value = 0;
  };

  PrefixSet() = default;
  explicit PrefixSet(std::vector<Entry> entries);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  /// Null if there is none. `text` must not be empty.
  [[nodiscard]] const Entry* longest(std::string_view text) const {
    return first_bytes_[static_cast<unsigned char>(text.front())] ? search(text) : nullptr;
  }

 private:
  [[nodiscard]] const Entry* search(std::string_view text) const;

  std::vector<Entry> entries_;  // Sorted.
  std::array<bool, 256> first_bytes_{};
};

}  // namespace tokenmill
