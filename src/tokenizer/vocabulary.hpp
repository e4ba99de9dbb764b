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

/// U+2581, the metaspace: SentencePiece-style vocabularies write a space as this character.
inline constexpr std::string_view kMetaspace = "\xE2\x96\x81";

/// Maps between ids and tokens, as the model's file writes them. Ids may have gaps.
class Vocabulary {
 public:
  static constexpr uint64_t kMaxTokens = 2'000'000;

  /// If a token is added twice, both ids decode to it and `find` returns the later id.
  void add(std::string_view text, uint64_t id);

  /// Makes room for that many tokens.
  void reserve(size_t count);

  /// Announces an `add` or a `find`. A large table is not in the CPU's cache.
  void prefetch(std::string_view text) const;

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

  /// The same mapping as `find`, for prefix search.
  [[nodiscard]] Trie trie() const;

 private:
  struct TextRange {
    uint32_t offset = 0;
    uint32_t length = 0;
  };

  struct Slot {
    uint32_t hash = 0;  // Zero if the slot is free.
    TokenId id = 0;
    TextRange range;
  };

  [[nodiscard]] std::string_view text_of(TextRange range) const {
    return {texts_.data() + range.offset, range.length};
  }
  [[nodiscard]] size_t slot_for(std::string_view text, uint32_t hash) const;
  std::string texts_;
  std::vector<TextRange> by_id_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);
  size_t distinct_ = 0;
  size_t longest_ = 0;
  bool has_shared_ids_ = false;
};

}  // namespace tokenmill
