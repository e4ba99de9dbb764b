#pragma once

// Part of the stable C++ API: see docs/installing.md. This header includes no other tokenmill
// header, because those are not installed.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tokenmill {

/// Each member matches a flag of `tokenmill convert` and has the same default.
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

/// Encodes and decodes text, with the same ids as `tokenmill convert`. A Codec has a word cache and
/// is not thread-safe: give each thread its own copy. Copies share the loaded model.
class Codec {
 public:
  enum class SpecialTokens : uint8_t { skip, keep };

  /// `path` is whatever --tokenizer takes. A dataset's tokenizer folder is loaded by the rules of
  /// the release that made the dataset. Throws std::runtime_error if that cannot be used, and
  /// std::invalid_argument for a malformed option.
  explicit Codec(const std::filesystem::path& path, const CodecOptions& options = {});
  Codec(const Codec& other);
  Codec(Codec&& other) noexcept;
  Codec& operator=(Codec other) noexcept;
  ~Codec();

  /// Adds no BOS or EOS. Throws std::invalid_argument if `text` is not valid UTF-8.
  [[nodiscard]] std::vector<uint32_t> encode(std::string_view text);

  /// Decoding does not undo normalization, such as lowercasing. Throws std::out_of_range if an id
  /// is not below `vocab_size()`.
  [[nodiscard]] std::string decode(std::span<const uint32_t> ids,
                                   SpecialTokens special = SpecialTokens::skip) const;

  /// One more than the highest id.
  [[nodiscard]] uint64_t vocab_size() const;
  /// The id of a token, given as it is written in the vocabulary.
  [[nodiscard]] std::optional<uint32_t> id_of(std::string_view token) const;
  /// The model's tokens for the start and the end of a text.
  [[nodiscard]] std::optional<uint32_t> bos_id() const;
  [[nodiscard]] std::optional<uint32_t> eos_id() const;

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace tokenmill
