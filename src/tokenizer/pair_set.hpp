#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "tokenizer/simd/kernels.hpp"
#include "tokenizer/unicode/tables.hpp"

namespace tokenmill {

/// Finds the places where one of some strings may start, by their first two bytes. Most text holds
/// no added token and nothing to normalize, and this passes over it at the speed of memory.
class PairSet {
 public:
  /// `text` must not be empty.
  void add(std::string_view text);
  void add(const CharacterSet& characters);

  /// The first such place at or after `from`, or the size of the text.
  [[nodiscard]] size_t find(const Kernels& kernels, std::string_view text, size_t from) const {
    return from + kernels.find_pair(*tables_, text.data() + from, text.size() - from);
  }

 private:
  std::unique_ptr<PairTables> tables_ = std::make_unique<PairTables>();
};

}  // namespace tokenmill
