#include "tokenizer/option_rows.hpp"

#include "core/utf8.hpp"

namespace tokenmill {

const OptionRows<TokenizerOptions>& tokenizer_rows() {
  using Value = const OptionValue&;
  using Out = TokenizerOptions&;
  static const OptionRows<TokenizerOptions> rows{
      {{.name = "special-tokens",
        .placeholder = "POLICY",
        .help =
            "text or parse: whether <|endoftext|> in a record is text or the token; pattern: it is "
            "the token only in the literal text of --text-pattern",
        .default_value = "text",
        .choices = choices_of(kSpecialTokenNames),
        .effect = Effect::ids},
       [](Value value, Out out) {
         out.parse_special = value.choice() == 1;
         out.marks_pattern = value.choice() == 2;
       }},
      {{.name = "add-token",
        .placeholder = "STR",
        .help = "append a token to the vocabulary; may be repeated",
        .effect = Effect::ids,
        .repeats = true},
       [](Value value, Out out) {
         if (value.raw().empty() || !is_valid_utf8(value.raw())) value.refuse("some UTF-8 text");
         out.added_tokens.push_back(value.raw());
       }},
      {{.name = "tiktoken-pattern",
        .placeholder = "STR",
        .help =
            "for a tiktoken file that is not a standard one: its split pattern, or the name of the "
            "standard encoding that has it",
        .effect = Effect::ids},
       [](Value value, Out out) { out.tiktoken_pattern = value.utf8(); }},
      {{.name = "prepare-text",
        .placeholder = "NAME",
        .help = "for YouTokenToMe: none or ru_transformers",
        .default_value = "none",
        .choices = choices_of(kPreparationNames),
        .effect = Effect::ids},
       [](Value value, Out out) { out.ru_transformers = value.choice() == 1; }},
      {{.name = "sentencepiece-version",
        .placeholder = "V",
        .help =
            "whose ids a unigram .model gives; they changed with 0.2.2 (default: 0.2.2 and later)",
        .effect = Effect::ids},
       [](Value value, Out out) {
         const auto scoring = scoring_of_version(value.text());
         if (!scoring) value.refuse("a version such as 0.2.1");
         out.unigram_scoring = *scoring;
       }},
  };
  return rows;
}

}  // namespace tokenmill
