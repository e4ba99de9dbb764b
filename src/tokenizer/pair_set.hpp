#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "tokenizer/simd/kernels.hpp"
#include "tokenizer/unicode/tables.hpp"

namespace tokenmill {

/// A SIMD prefilter: finds the positions where one of a set of strings may start, by their first
/// two bytes. Most text has no added token and nothing to normalize, and is skipped at memory
/// speed.
class PairSet {
 public:
  /// `text` must not be empty.
  void add(std::string_view text);
  void add(const CharacterSet& characters);

  /// The first candidate position at or after `from`, or `text.size()` if there is none.
  [[nodiscard]] size_t find(const Kernels& kernels, std::string_view text, size_t from) const {
    return from + kernels.find_pair(*tables_, text.data() + from, text.size() - from);
  }

 private:
  std::unique_ptr<PairTables> tables_ = std::make_unique<PairTables>();
};

}  // namespace tokenmill
