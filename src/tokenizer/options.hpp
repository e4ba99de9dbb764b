#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tokenmill {

/// How sentencepiece's unigram search adds up scores, which decides near-ties.
enum class UnigramScoring : uint8_t { until_0_2_1, since_0_2_2 };

inline constexpr std::array<std::string_view, 2> kUnigramScoringNames{"0.2.1", "0.2.2"};

/// That of a version such as "0.1.97". Unset if it is no version.
std::optional<UnigramScoring> scoring_of_version(std::string_view version);

inline constexpr std::array<std::string_view, 3> kSpecialTokenNames{"text", "parse", "pattern"};
inline constexpr std::array<std::string_view, 2> kPreparationNames{"none", "ru_transformers"};

/// What decides ids, beside the tokenizer's file.
struct TokenizerOptions {
  /// Whether a special token's string in the text is that token.
  bool parse_special = false;
  /// --special-tokens pattern: the added tokens in `pattern_literals` are made special, so that the
  /// caller can write them, and the encoder takes their strings for text.
  bool marks_pattern = false;
  std::vector<std::string> pattern_literals;
  /// Appended to the vocabulary, and always found in the text.
  std::vector<std::string> added_tokens;
  /// A chat template's tokens, which are made special. If the vocabulary lacks them, those of the
  /// first list are appended to it, and those of the second are left out.
  std::vector<std::string> needed_markers;
  std::vector<std::string> markers;
  /// The tags that start and end the turns of a Jinja template. Those that are added tokens are
  /// made special.
  std::vector<std::string> turn_markers;
  /// The text comes from a chat template, which writes special tokens and spaces of its own.
  bool has_template = false;
  /// For a tiktoken file: a standard encoding's name or a regular expression. Empty to go by the
  /// file's content.
  std::string tiktoken_pattern;
  /// For a YouTokenToMe model: prepare the text as ru_transformers does.
  bool ru_transformers = false;
  UnigramScoring unigram_scoring = UnigramScoring::since_0_2_2;
  /// For a SentencePiece model: encode with libsentencepiece. It changes no id.
  bool use_library = false;

  /// Whether the flags of a special token can affect any id.
  [[nodiscard]] bool matches_special_tokens() const {
    return parse_special || has_template || marks_pattern;
  }

  /// The value of --special-tokens.
  [[nodiscard]] std::string_view special_policy() const {
    return kSpecialTokenNames[marks_pattern ? 2 : (parse_special ? 1 : 0)];
  }
};

}  // namespace tokenmill
