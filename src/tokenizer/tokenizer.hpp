#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokenizer/encoder.hpp"
#include "tokenizer/kernel.hpp"
#include "tokenizer/options.hpp"
#include "tokenizer/source.hpp"

namespace tokenmill {

/// These change speed, never ids.
struct EncoderOptions {
  static constexpr uint64_t kMinCache = Pages::kHugePage;

  uint64_t cache_bytes = kMinCache;
  /// Unset: the fastest that the processor runs.
  std::optional<Kernel> kernel;
  /// Encode with no cuts and no cache.
  bool plain = false;
};

/// One of a tokenizer's files, as it was when it was read.
struct TokenizerFile {
  fs::path path;
  std::string name_of_copy;
  uint64_t hash = 0;
};

/// A special token, as it stands in a template's text.
struct Marker {
  TokenId id = 0;
  size_t length = 0;
  /// It takes the white space before it, and after it.
  bool strips_left = false;
  bool strips_right = false;
};

/// A loaded model: a tokenizer.json, or a SentencePiece, tiktoken or YouTokenToMe file. Loading
/// throws unless it is sound and every part of it is implemented.
class Tokenizer {
 public:
  explicit Tokenizer(const TokenizerSource& source, const TokenizerOptions& options = {});
  /// `origin` names the model in errors.
  Tokenizer(std::string file_bytes, const std::string& origin,
            const TokenizerOptions& options = {});
  Tokenizer(const Tokenizer&) = delete;
  Tokenizer& operator=(const Tokenizer&) = delete;
  ~Tokenizer();

  /// The model comes first.
  [[nodiscard]] std::span<const TokenizerFile> files() const;

  /// What a user should know: settings in the files that are not followed.
  [[nodiscard]] std::span<const std::string> notes() const;

  /// One more than the highest id.
  [[nodiscard]] uint64_t vocab_size() const;
  [[nodiscard]] std::optional<TokenId> find(std::string_view token) const;
  [[nodiscard]] std::string token(TokenId id) const;

  /// What the reference encoder puts before a text by default.
  [[nodiscard]] std::span<const TokenId> bos() const;
  [[nodiscard]] std::optional<TokenId> eos() const;
  /// The token that begins a text, whether or not the reference puts it there by default.
  [[nodiscard]] std::optional<TokenId> begin_of_text() const;
  /// The longest special token that `text` starts with.
  [[nodiscard]] std::optional<Marker> marker_at(std::string_view text) const;

  /// A special token that by its name ends a text, whatever the EOS is.
  [[nodiscard]] std::optional<TokenId> end_of_text() const;

  /// The text of some ids, for people to read. Special tokens give none unless asked.
  [[nodiscard]] std::string decode(std::span<const TokenId> ids, bool with_special = false) const;

  /// The encoder must not outlive the tokenizer.
  [[nodiscard]] std::unique_ptr<Encoder> make_encoder(const EncoderOptions& options) const;

  /// Which path `make_encoder` takes, and why if it is a slow one.
  [[nodiscard]] std::string describe_encoder(const EncoderOptions& options) const;

  /// What an encoder needs for ordinary text of this size.
  [[nodiscard]] uint64_t memory_to_encode(uint64_t bytes) const;

 private:
  struct Loaded;

  std::unique_ptr<Loaded> loaded_;
};

}  // namespace tokenmill
