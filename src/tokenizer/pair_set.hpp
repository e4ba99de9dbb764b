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
    // In some scripts nearly every character is a candidate, and the kernel is slow to start.
    if (from + 1 < text.size()) {
      const size_t pair = static_cast<unsigned char>(text[from]) * 256U +
                          static_cast<unsigned char>(text[from + 1]);
      if ((tables_->pairs[pair / 64] >> (pair % 64) & 1U) != 0) return from;
    }
    return from + kernels.find_pair(*tables_, text.data() + from, text.size() - from);
  }

 private:
  std::unique_ptr<PairTables> tables_ = std::make_unique<PairTables>();
};

}  // namespace tokenmill
