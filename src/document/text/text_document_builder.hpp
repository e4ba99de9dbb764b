#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/length_limit.hpp"
#include "core/tally.hpp"
#include "input/record.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

class LengthLimiter;

/// The ids put before and after each document.
struct Markers {
  std::optional<TokenId> bos;
  std::optional<TokenId> eos;
};

/// Reads the values of --bos and --eos: "auto", "none" or a token.
Markers choose_markers(const Tokenizer& tokenizer, const std::string& bos, const std::string& eos);

/// A warning, if the EOS that "auto" chose is not meant for plain text.
std::optional<std::string> doubt_about_eos(const Tokenizer& tokenizer, TokenId eos);

/// Turns a record of text into the ids of a document, or of several if it is split.
class TextDocumentBuilder {
 public:
  /// Makes a document of the ids written to the sink since the last.
  using EndDocument = std::function<void()>;

  /// What holding a document back takes, beside `memory`.
  static uint64_t memory_for(LengthLimit limit);

  /// `memory` is the share for a large record, which reader and encoder divide between them.
  TextDocumentBuilder(Encoder& encoder, Markers markers, LengthLimit limit, uint64_t memory,
                      TokenSink& sink, EndDocument end_document);
  ~TextDocumentBuilder();

  /// Writes the documents and counts the record. If it returns false the record is dropped, and the
  /// caller takes back what was written. Throws MemoryShortage if encoding would not fit.
  bool write(const Record& record, Tally& tally);

 private:
  Encoder& encoder_;
  Markers markers_;
  uint64_t memory_;
  TokenSink& sink_;
  EndDocument end_document_;
  std::unique_ptr<LengthLimiter> limiter_;
};

}  // namespace tokenmill
