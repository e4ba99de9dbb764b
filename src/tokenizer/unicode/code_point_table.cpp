#include "tokenizer/unicode/code_point_table.hpp"

#include <optional>

#include "core/utf8.hpp"

namespace tokenmill {

CodePointTable::CodePointTable()
    : starts_(kCodePoints / kBlock), shared_(kCodePoints / kBlock, true), values_(kBlock) {}

uint32_t CodePointTable::add_block(uint8_t value) {
  values_.resize(values_.size() + kBlock, value);
  return static_cast<uint32_t>(values_.size() - kBlock);
}

void CodePointTable::assign(char32_t character, uint8_t value) {
  const size_t block = character / kBlock;
  if (shared_[block]) starts_[block] = add_block(values_[starts_[block]]);
  shared_[block] = false;
  values_[starts_[block] + character % kBlock] = value;
}

void CodePointTable::assign(const CharacterSet& characters, uint8_t value) {
  const std::u32string& edges = characters.edges();
  std::optional<uint32_t> uniform;
  for (size_t i = 0; i < edges.size(); i += 2) {
    for (char32_t at = edges[i]; at < edges[i + 1];) {
      if (at % kBlock != 0 || at + kBlock > edges[i + 1]) {
        assign(at++, value);
        continue;
      }
      if (!uniform) uniform = add_block(value);
      starts_[at / kBlock] = *uniform;
      shared_[at / kBlock] = true;
      at += char32_t{kBlock};
    }
  }
}

}  // namespace tokenmill
