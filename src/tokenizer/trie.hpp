#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tokenmill {

/// A byte trie for prefix search. All edges are in one open-addressing hash table, and a node is
/// the slot of its incoming edge, so each step costs one load.
class Trie {
 public:
  using Node = uint32_t;
  static constexpr Node kRoot = 0;
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Entry {
    std::string_view text;
    uint32_t value;
  };

  struct Prefix {
    size_t length = 0;  // Zero if there is none.
    uint32_t value = kNone;
  };

  /// If a string is given twice, the last value wins. An empty string never matches.
  explicit Trie(std::vector<Entry> entries = {});

  /// The node that `text` leads to from the root, or kNone.
  [[nodiscard]] Node walk(std::string_view text) const;

  /// Calls `visit(length, value)` for each entry that `text` starts with, the shortest first.
  template <class Visit>
  void for_each_prefix(std::string_view text, Visit&& visit, Node node = kRoot) const {
    for (size_t length = 1; length <= text.size(); ++length) {
      node = slot_for(node, text[length - 1]);
      if (slots_[node].edge == 0) return;
      if (slots_[node].value != kNone) visit(length, slots_[node].value);
    }
  }

  [[nodiscard]] Prefix longest(std::string_view text, Node node = kRoot) const {
    Prefix found;
    for_each_prefix(
        text,
        [&](size_t length, uint32_t value) {
          found = {length, value};
        },
        node);
    return found;
  }

 private:
  struct Slot {
    uint32_t edge = 0;  // Zero if the slot is free.
    uint32_t value = kNone;
  };

  static uint32_t edge_of(Node parent, char byte) {
    return (parent + 1) << 8U | static_cast<unsigned char>(byte);
  }

  /// The slot of the edge, or the free slot where it would go. Slot 0 is reserved for the root.
  [[nodiscard]] Node slot_for(Node parent, char byte) const {
    const uint32_t edge = edge_of(parent, byte);
    auto slot = static_cast<Node>(1 + (uint64_t{edge * 0x9E3779B1U} * (slots_.size() - 1) >> 32U));
    while (slots_[slot].edge != edge && slots_[slot].edge != 0) {
      if (++slot == slots_.size()) slot = 1;
    }
    return slot;
  }

  std::vector<Slot> slots_;
};

}  // namespace tokenmill
