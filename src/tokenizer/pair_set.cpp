#include "tokenizer/pair_set.hpp"

#include "core/utf8.hpp"

namespace tokenmill {

void PairSet::add(std::string_view text) {
  const auto mark = [](PairTables::Bytes& bytes, size_t byte) {
    bytes[byte / 128 * 16 + byte % 16] |= static_cast<uint8_t>(1U << (byte / 16 % 8));
  };
  const size_t first = static_cast<unsigned char>(text[0]);
  tables_->has_ascii = tables_->has_ascii || first < 0x80;
  if (text.size() == 1) {
    mark(tables_->singles, first);
    for (size_t word = 0; word < 4; ++word) tables_->pairs[4 * first + word] = UINT64_MAX;
    return;
  }
  const size_t second = static_cast<unsigned char>(text[1]);
  mark(second < 0x80 ? tables_->before_ascii : tables_->before_other, first);
  mark(tables_->seconds, second);
  tables_->pairs[4 * first + second / 64] |= uint64_t{1} << (second % 64);
}

void PairSet::add(const CharacterSet& characters) {
  const std::u32string& edges = characters.edges();
  for (size_t i = 0; i < edges.size(); i += 2) {
    // From U+0800 on, each block of 64 characters shares its first two UTF-8 bytes.
    for (char32_t at = edges[i]; at < edges[i + 1]; at = at < 0x800 ? at + 1 : (at | 63U) + 1) {
      add(encode_utf8(at));
    }
  }
}

}  // namespace tokenmill
