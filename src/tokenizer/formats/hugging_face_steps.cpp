#include "tokenizer/formats/hugging_face_steps.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "tokenizer/formats/formats.hpp"
#include "tokenizer/split/known_patterns.hpp"

namespace tokenmill {
namespace {

MatcherPtr matcher_of(const JsonTree& component) {
  const JsonTree& pattern = component.at("pattern");
  if (pattern["Regex"].is_null()) return match_string(pattern.at("String").string());
  const JsonTree& regex = pattern["Regex"];
  const std::string syntax =
      regex.type == JsonTree::Type::object ? regex.at("syntax").string() : "oniguruma";
  if (syntax != "oniguruma" && syntax != "fancy_regex") refuse_component("regex syntax", syntax);
  return match_pattern(regex_of(component),
                       syntax == "oniguruma" ? Dialect::oniguruma : Dialect::rust);
}

Delimiter delimiter_of(const JsonTree& component) {
  constexpr std::array<std::string_view, 5> kNames{"Removed", "Isolated", "MergedWithPrevious",
                                                   "MergedWithNext", "Contiguous"};
  const std::string name = component["behavior"].string_or("Isolated");
  const auto* const found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) refuse_component("behavior", name);
  return static_cast<Delimiter>(found - kNames.begin());
}

const std::string& one_character(const JsonTree& value) {
  const std::string& text = value.string();
  if (text.empty() || character_length(text[0]) != text.size()) {
    throw MalformedFile("\"{}\" is not one character", value.key);
  }
  return text;
}

MatcherPtr any_of(std::string_view set) { return match_character(CharacterSet::named(set)); }

void add_bert_normalizer(const JsonTree& component, TableSet unicode,
                         std::vector<NormalizerPtr>& steps) {
  if (component.at("clean_text").flag()) {
    steps.push_back(replace_matches(any_of("bert control"), ""));
    const std::u32string edges = CharacterSet::named("white").edges();
    CharacterMapping spaces;
    for (size_t i = 0; i < edges.size(); i += 2) {
      for (char32_t white = edges[i]; white < edges[i + 1]; ++white) spaces[white] = U" ";
    }
    spaces.erase(U' ');
    steps.push_back(map_characters(std::move(spaces)));
  }
  if (component.at("handle_chinese_chars").flag()) {
    steps.push_back(surround_with_spaces(CharacterSet::named("bert chinese")));
  }
  const bool lowercase = component.at("lowercase").flag();
  if (component["strip_accents"].flag(lowercase)) {
    steps.push_back(to_normal_form(NormalForm::nfd, unicode));
    steps.push_back(replace_matches(any_of("bert accent"), ""));
  }
  if (lowercase) steps.push_back(map_characters(named_mapping(table_name("lowercase", unicode))));
}

NormalizerPtr normalizer_of(const JsonTree& component, TableSet unicode) {
  const std::string& type = type_of(component);
  if (type == "NFC") return to_normal_form(NormalForm::nfc, unicode);
  if (type == "NFD") return to_normal_form(NormalForm::nfd, unicode);
  if (type == "NFKC") return to_normal_form(NormalForm::nfkc, unicode);
  if (type == "NFKD") return to_normal_form(NormalForm::nfkd, unicode);
  if (type == "Lowercase") return map_characters(named_mapping(table_name("lowercase", unicode)));
  if (type == "Nmt") return map_characters(named_mapping("nmt"));
  if (type == "StripAccents") return replace_matches(any_of("combining"), "");
  if (type == "ByteLevel") return to_byte_level();
  if (type == "Prepend") return add_prefix(component.at("prepend").string());
  if (type == "Replace") {
    return replace_matches(matcher_of(component), component.at("content").string());
  }
  if (type == "Strip") {
    return strip_white_space(component.at("strip_left").flag(), component.at("strip_right").flag());
  }
  if (type == "Precompiled") {
    return map_graphemes(from_base64(component.at("precompiled_charsmap").string()));
  }
  refuse_component("normalizer", type);
}

}  // namespace

Components flatten(const JsonTree& tree, std::string_view list) {
  if (tree.is_null()) return {};
  if (type_of(tree) != "Sequence") return {tree};
  Components all;
  for (const JsonTree& item : tree.at(list).items()) {
    for (JsonTree& component : flatten(item, list)) all.push_back(std::move(component));
  }
  if (all.size() > 16) refuse_component("Sequence", "of over 16 steps");
  return all;
}

std::string regex_of(const JsonTree& component) {
  const JsonTree& regex = component["pattern"]["Regex"];
  return (regex.type == JsonTree::Type::object ? regex.at("pattern") : regex).string_or("");
}

const std::string& type_of(const JsonTree& component) { return component.at("type").string(); }

void refuse_component(std::string_view role, std::string_view name) {
  throw Error("its {} {} is not implemented", role, name);
}

void add_normalizer(const JsonTree& component, TableSet unicode, TokenizerSpec& spec) {
  if (type_of(component) == "BertNormalizer") {
    add_bert_normalizer(component, unicode, spec.normalizers);
  } else {
    spec.normalizers.push_back(normalizer_of(component, unicode));
  }
}

void add_metaspace_prefix(const JsonTree& component, const std::string& mark, TokenizerSpec& spec) {
  const std::string scheme = component["prepend_scheme"].string_or("always");
  if (scheme == "never") return;
  if (scheme != "always" && scheme != "first") refuse_component("prepend_scheme", scheme);
  if (!component["add_prefix_space"].flag(true)) {
    throw MalformedFile("a Metaspace's add_prefix_space and prepend_scheme disagree");
  }
  spec.stages.push_back(Stage::rewriting(
      add_prefix(mark, {" ", one_character(component.at("replacement"))}), scheme == "first"));
}

void add_pre_tokenizer(const JsonTree& component, bool model_takes_bytes, TableSet unicode,
                       TokenizerSpec& spec) {
  using enum Delimiter;
  const auto split = [&](MatcherPtr matcher, Delimiter delimiter, bool inverted = false) {
    spec.stages.push_back(Stage::splitting(std::move(matcher), delimiter, inverted));
  };
  const auto rewrite = [&](NormalizerPtr step) {
    spec.stages.push_back(Stage::rewriting(std::move(step)));
  };
  const std::string& type = type_of(component);
  if (type == "Split") {
    split(matcher_of(component), delimiter_of(component), component["invert"].flag());
  } else if (type == "ByteLevel") {
    if (component.at("add_prefix_space").flag()) rewrite(add_prefix(" ", {" "}));
    if (component["use_regex"].flag(true)) {
      split(match_pattern(patterns::kGpt2, Dialect::oniguruma), isolated);
    }
    if (!model_takes_bytes) rewrite(to_byte_level());
  } else if (type == "PrefixSpace") {
    rewrite(add_prefix(" ", {" "}));
  } else if (type == "Metaspace") {
    const std::string& mark = one_character(component.at("replacement"));
    add_metaspace_prefix(component, mark, spec);
    rewrite(replace_matches(match_string(" "), mark));
    if (component["split"].flag(true)) split(match_string(mark), with_next);
  } else if (type == "WhitespaceSplit" || type == "BertPreTokenizer") {
    split(any_of("white"), removed);
    if (type == "BertPreTokenizer") split(any_of(table_name("punctuation", unicode)), isolated);
  } else if (type == "Whitespace") {
    split(match_words_and_marks(), removed, true);
  } else if (type == "Punctuation") {
    split(any_of(table_name("punctuation", unicode)), delimiter_of(component));
  } else if (type == "Digits") {
    split(any_of(table_name("numeric", unicode)),
          component["individual_digits"].flag() ? isolated : contiguous);
  } else if (type == "CharDelimiterSplit") {
    split(match_string(one_character(component.at("delimiter"))), removed);
  } else {
    refuse_component("pre_tokenizer", type);
  }
}

}  // namespace tokenmill
