#include "tokenizer/trie.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace tokenmill {

Trie::Trie(std::vector<Entry> entries) {
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return a.text < b.text; });
  size_t nodes = 1;
  std::string_view previous;
  for (const auto& [text, value] : entries) {
    const auto fork = std::mismatch(text.begin(), text.end(), previous.begin(), previous.end());
    nodes += static_cast<size_t>(text.end() - fork.first);
    previous = text;
  }
  if (nodes >= (1U << 23U) - 1) throw Error("its tokens have over eight million prefixes");

  slots_.resize(2 * nodes);
  for (const auto& [text, value] : entries) {
    Node node = kRoot;
    for (const char byte : text) {
      const Node child = slot_for(node, byte);
      slots_[child].edge = edge_of(node, byte);
      node = child;
    }
    slots_[node].value = value;
  }
}

Trie::Node Trie::walk(std::string_view text) const {
  Node node = kRoot;
  for (const char byte : text) {
    node = slot_for(node, byte);
    if (slots_[node].edge == 0) return kNone;
  }
  return node;
}

}  // namespace tokenmill
