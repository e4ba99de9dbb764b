#pragma once

// Part of the C++ API, which later versions keep: see docs/installing.md. It includes no other
// header of tokenmill, since those are not installed.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tokenmill {

/// Each member is a flag of `tokenmill convert`, with the same default.
struct CodecOptions {
  /// --special-tokens parse: a special token's string in the text is that token.
  bool parse_special_tokens = false;
  /// --add-token
  std::vector<std::string> added_tokens = {};
  /// --tiktoken-pattern
  std::string tiktoken_pattern = {};
  /// --sentencepiece-version
  std::string sentencepiece_version = {};
};

/// Text to ids and back, with the ids that `tokenmill convert` gives. It has a cache of words, so
/// each thread encodes with its own copy. Copies share the loaded model.
class Codec {
 public:
  enum class SpecialTokens : uint8_t { skip, keep };

  /// `path` is whatever --tokenizer takes. Throws std::runtime_error if that cannot be used, and
  /// std::invalid_argument for a malformed option.
  explicit Codec(const std::filesystem::path& path, const CodecOptions& options = {});
  Codec(const Codec& other);
  Codec(Codec&& other) noexcept;
  Codec& operator=(Codec other) noexcept;
  ~Codec();

  /// With no BOS or EOS. Throws std::invalid_argument unless `text` is UTF-8.
  [[nodiscard]] std::vector<uint32_t> encode(std::string_view text);

  /// What the model normalized away does not come back. Throws std::out_of_range for an id from
  /// `vocab_size()` on.
  [[nodiscard]] std::string decode(std::span<const uint32_t> ids,
                                   SpecialTokens special = SpecialTokens::skip) const;

  /// One more than the highest id.
  [[nodiscard]] uint64_t vocab_size() const;
  /// The id of a token, spelled as in the vocabulary.
  [[nodiscard]] std::optional<uint32_t> id_of(std::string_view token) const;
  /// The model's tokens for the start and the end of a text.
  [[nodiscard]] std::optional<uint32_t> bos_id() const;
  [[nodiscard]] std::optional<uint32_t> eos_id() const;

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace tokenmill
