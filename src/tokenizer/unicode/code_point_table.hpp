#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tokenizer/unicode/tables.hpp"

namespace tokenmill {

/// A two-level table with one byte per code point, initially zero. Uniform blocks of 256 are
/// shared.
class CodePointTable {
 public:
  static constexpr size_t kBlock = 256;

  CodePointTable();

  void assign(const CharacterSet& characters, uint8_t value);
  void assign(char32_t character, uint8_t value);

  uint8_t operator[](char32_t character) const {
    return values_[starts_[character / kBlock] + character % kBlock];
  }

  /// The two levels, for the kernels.
  [[nodiscard]] const uint32_t* starts() const { return starts_.data(); }
  [[nodiscard]] const uint8_t* values() const { return values_.data(); }

 private:
  uint32_t add_block(uint8_t value);

  std::vector<uint32_t> starts_;
  std::vector<bool> shared_;
  std::vector<uint8_t> values_;
};

}  // namespace tokenmill
