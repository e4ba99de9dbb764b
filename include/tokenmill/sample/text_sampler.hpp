#pragma once

#include <optional>
#include <string>

#include "tokenmill/core/tally.hpp"
#include "tokenmill/input/record.hpp"
#include "tokenmill/tokenizer/tokenizer.hpp"

namespace tokenmill {

/// The ids put before and after each document.
struct Markers {
  std::optional<TokenId> bos;
  std::optional<TokenId> eos;
};

/// Reads the values of --bos and --eos: "auto", "none" or a token.
Markers choose_markers(const Tokenizer& tokenizer, const std::string& bos, const std::string& eos);

/// A warning, if the EOS that "auto" chose is not meant for plain text.
std::optional<std::string> doubt_about_eos(const Tokenizer& tokenizer, TokenId eos);

/// Turns a record of text into the ids of one document.
class TextSampler {
 public:
  /// `memory` is the share for a large record, which reader and encoder divide between them.
  TextSampler(Encoder& encoder, Markers markers, uint64_t memory)
      : encoder_(encoder), markers_(markers), memory_(memory) {}

  /// Writes the document and counts the record. If it returns false the record is dropped, and the
  /// caller takes back what was written. Throws MemoryShortage if encoding would not fit.
  bool write(const Record& record, TokenSink& sink, Tally& tally);

 private:
  Encoder& encoder_;
  Markers markers_;
  uint64_t memory_;
};

}  // namespace tokenmill
