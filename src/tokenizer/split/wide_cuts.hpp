#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tokenizer/simd/kernels.hpp"

namespace tokenmill {

/// Derives from a byte-level vocabulary which three-byte letters no token joins.
///
/// A pattern's word in Chinese is a whole clause, which seldom comes twice. But most of its
/// adjacent letters are adjacent in no token, so BPE never merges across them. Cut there, the
/// chunks are one or two letters long, and nearly all are in the word cache.
class WideCuts {
 public:
  WideCuts();

  /// Takes a token's bytes, which may start and end inside a character.
  void add_token(std::string_view bytes);

  /// Rules out the cuts that would make these bytes a word of their own.
  void keep_from_standing_alone(std::string_view bytes);

  /// Valid for as long as this object, also if that is moved.
  [[nodiscard]] WideTables tables() const { return {joined_.data(), sides_.data()}; }

 private:
  void add_join(std::string_view left, std::string_view right);

  std::vector<uint64_t> joined_ = std::vector<uint64_t>((1U << CutTables::kWideBits) / 64);
  std::vector<uint8_t> sides_ = std::vector<uint8_t>(0x10000);
};

}  // namespace tokenmill
