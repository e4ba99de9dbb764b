#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/token_sink.hpp"
#include "tokenizer/trie.hpp"

namespace tokenmill {

/// U+2581, which stands for a space in tokens.
inline constexpr std::string_view kSpaceMark = "\xE2\x96\x81";

/// A model's tokens as its file spells them, by id and by text. Ids may have gaps.
class Vocabulary {
 public:
  static constexpr uint64_t kMaxTokens = 2'000'000;

  /// A text given again keeps its old id too, but is found under the new one.
  void add(std::string_view text, uint64_t id);

  /// One more than the highest id.
  [[nodiscard]] TokenId size() const { return static_cast<TokenId>(by_id_.size()); }
  [[nodiscard]] size_t distinct_texts() const { return distinct_; }
  [[nodiscard]] bool has_shared_ids() const { return has_shared_ids_; }
  [[nodiscard]] size_t longest() const { return longest_; }

  /// Empty for an id in a gap.
  [[nodiscard]] std::string_view text(TokenId id) const { return text_of(by_id_[id]); }
  [[nodiscard]] std::optional<TokenId> find(std::string_view text) const;

  /// The token such as "<0x0A>" that stands for a byte.
  [[nodiscard]] std::optional<TokenId> find_byte(char byte) const;

  /// What `find` finds, for searching by prefix.
  [[nodiscard]] Trie trie() const;

 private:
  struct Place {
    uint32_t offset = 0;
    uint32_t length = 0;
  };

  struct Slot {
    uint32_t hash = 0;  // Zero if the slot is free.
    TokenId id = 0;
    Place place;
  };

  [[nodiscard]] std::string_view text_of(Place place) const {
    return {texts_.data() + place.offset, place.length};
  }
  [[nodiscard]] size_t slot_for(std::string_view text, uint32_t hash) const;
  static constexpr size_t kSieveBits = size_t{1} << 21U;
  static size_t sieve_bit(uint32_t hash) { return hash / 1024 % kSieveBits; }

  std::string texts_;
  std::vector<Place> by_id_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);
  // Most words that miss the word cache are no token, and this spares them a wait for a slot.
  std::vector<bool> sieve_ = std::vector<bool>(kSieveBits);
  size_t distinct_ = 0;
  size_t longest_ = 0;
  bool has_shared_ids_ = false;
};

}  // namespace tokenmill
