#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "document/document_builder.hpp"
#include "document/text/pattern_markers.hpp"
#include "document/text/special_token_finder.hpp"

namespace tokenmill {

class LengthLimiter;

/// Turns a record of text into a document, or into several if it is split.
class TextDocumentBuilder final : public DocumentBuilder {
 public:
  /// The memory to hold a document back until its length is known.
  static uint64_t memory_for(LengthLimit limit);

  /// `memory` is the share for a large record, which reader and encoder divide between them.
  TextDocumentBuilder(const DocumentRules& rules, const Tokenizer& tokenizer, Encoder& encoder,
                      uint64_t memory, DocumentSink& sink);
  ~TextDocumentBuilder() override;

  Outcome build(const Record& record, std::string_view input, Tally& tally) override;

 private:
  /// Ends the record's last document, or returns the reason why the record is dropped.
  std::optional<Drop> encode(const Record& record, Tally& tally);
  /// Returns how many of the ids are the unknown token.
  uint64_t encode_text(const Record& record);

  Encoder& encoder_;
  Markers markers_;
  // With --special-tokens parse, the text itself may have the BOS and the EOS.
  std::string bos_text_;
  std::string eos_text_;
  SpecialTokenFinder spelled_tokens_;  // Without it, they are encoded as text.
  bool spells_token_ = false;          // The last record does.
  PatternMarkers pattern_;
  uint64_t memory_;
  DocumentSink& sink_;
  std::unique_ptr<LengthLimiter> limiter_;
  TokenSink& ids_;  // The limiter, if there is one.
};

}  // namespace tokenmill
