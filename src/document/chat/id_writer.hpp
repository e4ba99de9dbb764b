#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "document/chat/template.hpp"
#include "document/text/text_document_builder.hpp"

namespace tokenmill {

/// One of a template's strings, taken apart at its special tokens once. Only these become tokens:
/// the same characters in a message stay text.
struct Phrase {
  struct Fragment {
    enum class Kind : uint8_t { text, marker, content };
    Kind kind = Kind::text;
    std::string text;
    Marker marker;
  };

  Phrase() = default;
  Phrase(std::string_view slot, const Tokenizer& tokenizer, Markers markers);

  std::vector<Fragment> pieces;
};

/// Encodes text and tokens as one call of the reference tokenizer would their concatenation, and
/// holds the ids.
class IdWriter final : private TokenSink {
 public:
  /// Half is for encoding. The rest holds an id here, and with its mask in each side of a pair, in
  /// strings that grow by doubling.
  static constexpr uint64_t kMemoryPerId = 64;

  IdWriter(Encoder& encoder, uint64_t vocab_size, std::optional<TokenId> bos);

  /// Lets go of all ids. `memory` is for the ids and for encoding.
  void restart(uint64_t memory);

  void set_memory(uint64_t memory) { memory_ = memory; }
  [[nodiscard]] uint64_t memory() const { return memory_; }

  /// For a caller that has the whole text, and splits it at special tokens itself.
  void encode(std::string_view text, Edges edges);
  void token(TokenId id, uint64_t times);

  void text(std::string_view text) { pending_ += text; }
  void marker(const Marker& marker, uint64_t times = 1);
  /// What follows is encoded apart from what came before.
  void end_call();

  template <class Content>
  void phrase(const Phrase& phrase, Content content) {
    for (const Phrase::Fragment& piece : phrase.pieces) {
      if (piece.kind == Phrase::Fragment::Kind::text) text(piece.text);
      if (piece.kind == Phrase::Fragment::Kind::marker) marker(piece.marker);
      if (piece.kind == Phrase::Fragment::Kind::content) content();
    }
  }

  /// Without the text that is not yet encoded.
  [[nodiscard]] uint64_t size() const { return count() - start_; }
  [[nodiscard]] uint64_t unknown() const { return unknown_; }
  std::string_view stored(uint64_t begin, uint64_t size);

 private:
  void drain() override;
  void encode_pending(bool strips_end);
  void check_memory(uint64_t ids) const;

  Encoder& encoder_;
  std::optional<TokenId> bos_;
  uint64_t memory_ = 0;
  uint64_t start_ = 0;
  uint64_t unknown_ = 0;
  uint64_t after_bos_ = UINT64_MAX;
  std::string pending_;
  Edges edges_;
  std::string ids_;
};

}  // namespace tokenmill
