#pragma once

// The tokenizer classes of transformers 5, as far as they decide ids.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tokenizer/formats/json_tree.hpp"
#include "tokenizer/source.hpp"

namespace tokenmill {

/// One class, or several that give the same ids. Each list is separated by spaces.
struct TokenizerClass {
  /// The settings of tokenizer_config.json that a class reads, as bits.
  enum Setting : uint8_t {
    kPrefixSpace = 1,     // add_prefix_space
    kLegacy = 2,          // legacy
    kCasing = 4,          // do_lower_case, strip_accents, keep_accents and the like
    kSourceLanguage = 8,  // src_lang, which is the BOS
    kExtraIds = 16,       // extra_ids, T5's sentinel tokens
  };

  /// How the class numbers the pieces of a SentencePiece model. fairseq's models put tokens of
  /// their own in place of the first pieces, which shifts all other ids.
  struct PieceLayout {
    std::string_view first_tokens = {};
    uint32_t replaced_pieces = 0;
    std::string last_tokens = {};
  };

  /// The first of `names`.
  [[nodiscard]] std::string_view name() const { return names.substr(0, names.find(' ')); }
  [[nodiscard]] bool reads(Setting setting) const { return (settings & setting) != 0; }
  /// The default of a setting such as "eos_token". Empty if there is none.
  [[nodiscard]] std::string_view default_of(std::string_view setting) const;
  /// What the class builds around a vocabulary, at its default settings. Needs `model`.
  [[nodiscard]] JsonTree tokenizer_json() const;

  /// Without "Tokenizer" and "Fast".
  std::string_view names = {};
  /// The values of model_type in config.json for which this class is the default.
  std::string_view model_types = {};
  uint8_t settings = 0;
  /// Pairs of a setting and its default.
  std::string_view defaults = {};
  /// The settings that name the tokens which the class always puts before and after a text.
  std::string_view bos = {};
  std::string_view eos = {};
  bool mask_strips_left = false;

  /// JSON for the items of two lists and the fields of the model. If `model` is empty, the class
  /// takes its steps from tokenizer.json, or they are not known.
  std::string normalizers = {};
  std::string pre_tokenizers = {};
  std::string_view model = {};
  /// The vocabulary files that can stand in for tokenizer.json.
  std::optional<ModelFormat> vocabulary_format = {};
  /// Unset if what the class does with a SentencePiece model is not implemented.
  std::optional<PieceLayout> pieces = {};
};

/// The class that loads a tokenizer's files as they are: TokenizersBackend.
const TokenizerClass& generic_tokenizer_class();

/// The class that AutoTokenizer picks. Either name may be empty. `has_own_code` says that the
/// folder brings its own Python class.
const TokenizerClass& find_tokenizer_class(std::string_view name, std::string_view model_type,
                                           bool has_own_code);

}  // namespace tokenmill
