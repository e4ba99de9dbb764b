#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tokenmill/core/file.hpp"
#include "tokenmill/tokenizer/encoder.hpp"
#include "tokenmill/tokenizer/kernel.hpp"

namespace tokenmill {

struct EncoderOptions {
  static constexpr uint64_t kLeastCache = Pages::kHugePage;

  uint64_t cache_bytes = kLeastCache;
  /// Unset: the fastest that the processor runs.
  std::optional<Kernel> kernel;
  /// Use the reference library even where the tuned encoder would do.
  bool force_library = false;
};

/// A loaded model.
class Tokenizer {
 public:
  /// The model file that `path`, a file or a model folder, stands for.
  static fs::path locate(const fs::path& path);

  /// The most memory that loading and keeping a model file takes.
  static uint64_t memory_for(const fs::path& file);

  /// `origin` names the model in errors. Throws unless it is a sound SentencePiece model.
  Tokenizer(std::string file_bytes, const std::string& origin);
  Tokenizer(const Tokenizer&) = delete;
  Tokenizer& operator=(const Tokenizer&) = delete;
  ~Tokenizer();

  /// The name under which a dataset keeps its copy.
  static constexpr std::string_view kFileName = "tokenizer.model";
  [[nodiscard]] std::string_view file_bytes() const;

  [[nodiscard]] uint64_t vocab_size() const;
  [[nodiscard]] std::optional<TokenId> find(std::string_view token) const;
  [[nodiscard]] std::string token(TokenId id) const;
  [[nodiscard]] std::optional<TokenId> eos() const;

  /// The text of some ids. Control tokens such as EOS give none.
  [[nodiscard]] std::string decode(std::span<const TokenId> ids) const;

  /// The encoder must not outlive the tokenizer.
  [[nodiscard]] std::unique_ptr<Encoder> make_encoder(const EncoderOptions& options) const;

  /// Which encoder `make_encoder` gives, and why if it is the library.
  [[nodiscard]] std::string describe_encoder(const EncoderOptions& options) const;

  /// What Encoder::memory_for gives for ordinary text of this size.
  [[nodiscard]] uint64_t memory_to_encode(uint64_t bytes, const EncoderOptions& options) const;

 private:
  struct Loaded;
  [[nodiscard]] bool uses_library(const EncoderOptions& options) const;

  std::unique_ptr<Loaded> loaded_;
};

}  // namespace tokenmill
