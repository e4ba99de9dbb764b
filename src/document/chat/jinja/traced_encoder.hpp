#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "document/chat/cutting.hpp"
#include "document/chat/id_writer.hpp"
#include "jinja/origin.hpp"
#include "tokenizer/trie.hpp"

namespace tokenmill {

/// Encodes a rendered conversation as one text, as the reference does, except that a special token
/// counts only if all its bytes are the template's. So no message can forge one, or complete one.
class TracedEncoder {
 public:
  /// The nth place where the text has `token` stands for `counts[n]` of it.
  struct Expansion {
    std::string_view token;
    std::span<const uint64_t> counts;
  };

  TracedEncoder(const Tokenizer& tokenizer, Encoder& encoder, IdWriter& writer);

  /// Appends the ids to the writer, and sets their segments. `boundaries` are the rising places
  /// where training starts and stops in turn. A token across such a place is trained on. Returns
  /// whether the data spells out a special token.
  bool encode(jinja::TracedText text, std::span<const size_t> boundaries,
              std::span<Expansion> expansions, std::vector<Segment>& segments);

 private:
  void find_candidates(std::string_view text);
  const AddedToken* token_at(std::string_view text, size_t allowed, bool& spells_token);
  void encode_stretch(std::string_view text, size_t begin, size_t end, Edges edges);
  uint64_t ids_before(std::string_view prefix, Edges edges, std::string_view ids, bool rounds_up);
  std::string_view encode_apart(std::string_view text, Edges edges);

  const Tokenizer& tokenizer_;
  std::span<const AddedToken> tokens_;
  Trie trie_;
  /// The bytes that special tokens start with.
  std::string first_bytes_;
  IdWriter& writer_;

  // A template writes the same few tokens again and again, and comparing with those is faster than
  // the trie. None of them is the start of a longer token.
  static constexpr size_t kMaxUsualTokens = 6;
  std::vector<const AddedToken*> usual_tokens_;
  size_t tokens_tried_ = 0;

  // The same header stands before most answers, so its ids are kept.
  IdWriter prefix_writer_;
  std::string last_prefix_;
  Edges last_edges_;

  // Of the text in hand.
  std::vector<uint32_t> candidates_;
  std::span<const size_t> boundaries_;
  std::vector<uint64_t> id_boundaries_;
};

}  // namespace tokenmill
