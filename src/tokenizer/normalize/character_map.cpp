#include "tokenizer/normalize/character_map.hpp"

#include <cstring>

#include "core/error.hpp"
#include "core/utf8.hpp"

namespace tokenmill {
namespace {

[[noreturn]] void throw_damaged() {
  throw Error("the tokenizer's normalization table is damaged; fetch or train the model again");
}

// Layout of a unit: bits 0-7 are the edge's byte, and bit 8 means that a rule ends here. Bits
// 10-31, times 256 if bit 9 is set, are XORed with the unit's index to reach its children. If bit
// 31 is set, the unit holds the offset of a replacement instead.
constexpr uint32_t kValueFlag = 1U << 31U;
size_t children_offset(uint32_t unit) { return (unit >> 10U) << ((unit & 0x200U) != 0 ? 8U : 0U); }

}  // namespace

CharacterMap::CharacterMap(std::string_view bytes) {
  if (bytes.empty()) return;
  uint32_t trie_bytes = 0;
  if (bytes.size() <= sizeof trie_bytes) throw_damaged();
  std::memcpy(&trie_bytes, bytes.data(), sizeof trie_bytes);
  bytes.remove_prefix(sizeof trie_bytes);
  if (trie_bytes == 0 || trie_bytes > bytes.size()) throw_damaged();
  units_ = bytes.substr(0, trie_bytes);
  replacements_ = bytes.substr(trie_bytes);
  if (!is_valid_utf8(replacements_)) throw_damaged();
}

uint32_t CharacterMap::unit(size_t index) const {
  uint32_t value = 0;
  if (index >= units_.size() / sizeof value) throw_damaged();
  std::memcpy(&value, units_.data() + index * sizeof value, sizeof value);
  return value;
}

CharacterMap::Node CharacterMap::root() const { return {children_offset(unit(0)), false}; }

std::optional<CharacterMap::Node> CharacterMap::child(Node parent, char byte) const {
  const auto label = static_cast<unsigned char>(byte);
  const size_t index = parent.children ^ label;
  const uint32_t found = unit(index);
  if (label == 0 || (found & (kValueFlag | 0xFFU)) != label) return {};
  return Node{index ^ children_offset(found), (found & 0x100U) != 0};
}

CharacterMap::Rule CharacterMap::match(std::string_view text, Prefer prefer) const {
  if (empty()) return {};
  size_t length = 0;
  size_t offset = 0;
  std::optional<Node> node = root();
  for (size_t i = 0; i < text.size() && (node = child(*node, text[i])); ++i) {
    if (node->ends_rule) {
      length = i + 1;
      offset = unit(node->children) & ~kValueFlag;
      if (prefer == Prefer::shortest) break;
    }
  }
  if (length == 0) return {};
  if (offset >= replacements_.size() || is_continuation(replacements_[offset]) ||
      (length < text.size() && is_continuation(text[length]))) {
    throw_damaged();
  }
  return {length, replacements_.c_str() + offset};
}

void CharacterMap::add_starts_to(PairSet& starts) const {
  for (size_t first = 0; first < 256 && !empty(); ++first) {
    const std::string start(1, static_cast<char>(first));
    const std::optional<Node> node = child(root(), start[0]);
    if (!node || is_continuation(start[0])) continue;
    if (node->ends_rule) starts.add(start);
    for (size_t second = 0; second < 256; ++second) {
      if (child(*node, static_cast<char>(second))) starts.add(start + static_cast<char>(second));
    }
  }
}

}  // namespace tokenmill
