#include <fmt/ranges.h>

#include <algorithm>

#include "tokenizer/config/apply.hpp"
#include "tokenizer/split/known_patterns.hpp"

namespace tokenmill {
namespace {

JsonTree* find_step(Components& steps, std::string_view type) {
  const auto found = std::ranges::find(steps, type, type_of);
  return found == steps.end() ? nullptr : &*found;
}

// A step's type and the fields that decide ids, with their defaults filled in.
std::string describe_step(const JsonTree& step) {
  const std::string& type = type_of(step);
  if (type == "ByteLevel") {
    return fmt::format("ByteLevel(add_prefix_space={}, use_regex={})",
                       step["add_prefix_space"].flag(), step["use_regex"].flag(true));
  }
  if (type == "Metaspace") {
    return fmt::format("Metaspace({}, prepend_scheme={}, split={})", step["replacement"].text,
                       step["prepend_scheme"].string_or("always"), step["split"].flag(true));
  }
  if (type == "BertNormalizer") {
    const bool lowercase = step["lowercase"].flag();
    return fmt::format(
        "BertNormalizer(clean_text={}, handle_chinese_chars={}, lowercase={}, strip_accents={})",
        step["clean_text"].flag(), step["handle_chinese_chars"].flag(), lowercase,
        step["strip_accents"].flag(lowercase));
  }
  if (type == "Digits") return fmt::format("Digits({})", step["individual_digits"].flag());
  if (type != "Split" && type != "Replace") return type;
  return fmt::format(
      "{}({}, {}, invert={})", type, json_string(regex_of(step) + step["pattern"]["String"].text),
      step["behavior"].string_or(step["content"].string_or("Isolated")), step["invert"].flag());
}

// Leaves out the steps in which a class and a file cannot differ.
std::vector<std::string> describe_steps(const TextSteps& steps) {
  std::vector<std::string> lines;
  bool has_spaces = true;
  for (const Components* list : {&steps.normalizers, &steps.pre_tokenizers}) {
    for (const JsonTree& step : *list) {
      const std::string& type = type_of(step);
      const bool matches_space = step["pattern"]["String"].text == " ";
      if (type == "Precompiled" || (type == "Split" && matches_space && !has_spaces)) continue;
      has_spaces = has_spaces && !(type == "Replace" && matches_space);
      lines.push_back(describe_step(step));
    }
  }
  return lines;
}

[[noreturn]] void refuse_contradiction(const JsonTree& setting) {
  throw Error(
      "{} sets {} to {}, which this file contradicts and which is not implemented for it; correct "
      "the setting, or save the folder again with transformers' save_pretrained",
      kTokenizerConfigFile, setting.key, setting.text);
}

void apply_casing(const ModelConfig& config, TextSteps& steps) {
  if (JsonTree* bert = find_step(steps.normalizers, "BertNormalizer")) {
    for (const auto& [setting, field] : {std::pair{"do_lower_case", "lowercase"},
                                         {"strip_accents", "strip_accents"},
                                         {"tokenize_chinese_chars", "handle_chinese_chars"}}) {
      if (!config[setting].is_null()) bert->set(field, JsonTree::of_flag(config[setting].flag()));
    }
    return;
  }
  const auto check = [&](std::string_view setting, bool value_in_file) {
    if (config[setting].flag(value_in_file) != value_in_file) refuse_contradiction(config[setting]);
  };
  check("do_lower_case", find_step(steps.normalizers, "Lowercase") != nullptr);
  check("keep_accents", find_step(steps.normalizers, "StripAccents") == nullptr);
  check("split_by_punct", find_step(steps.pre_tokenizers, "Punctuation") != nullptr);
}

void apply_prefix_space(const ModelConfig& config, TextSteps& steps) {
  const TokenizerClass& type = config.tokenizer_class();
  const JsonTree& wanted = config["add_prefix_space"];
  if (JsonTree* byte_level = find_step(steps.pre_tokenizers, "ByteLevel")) {
    if (!wanted.is_null()) byte_level->set("add_prefix_space", JsonTree::of_flag(wanted.flag()));
  } else if (JsonTree* metaspace = find_step(steps.pre_tokenizers, "Metaspace")) {
    std::string scheme = (*metaspace)["prepend_scheme"].string_or("always");
    if (wanted.flag() && scheme == "never") {
      scheme = type.default_of("legacy") == "false" ? "first" : "always";
    }
    if (type.reads(TokenizerClass::kLegacy) && !config["legacy"].is_null() && scheme != "never") {
      scheme = config["legacy"].flag() ? "always" : "first";
    }
    metaspace->set("prepend_scheme", JsonTree::of_string(wanted.flag(true) ? scheme : "never"));
    if (wanted.flag()) metaspace->set("add_prefix_space", JsonTree::of_flag(true));
  } else if (!wanted.flag(true)) {
    std::erase_if(steps.normalizers,
                  [](const JsonTree& step) { return type_of(step) == "Prepend"; });
  }
}

void apply_class_settings(const ModelConfig& config, TextSteps& steps) {
  const TokenizerClass& type = config.tokenizer_class();
  if (type.reads(TokenizerClass::kCasing)) apply_casing(config, steps);
  if (type.reads(TokenizerClass::kPrefixSpace)) apply_prefix_space(config, steps);
}

std::string describe_model(const JsonTree& model) {
  return fmt::format("a model with byte_fallback={}, ignore_merges={} and end_of_word_suffix={}",
                     model["byte_fallback"].flag(), model["ignore_merges"].flag(),
                     json_string(model["end_of_word_suffix"].text));
}

}  // namespace

void apply_to_steps(ModelConfig& config, TextSteps& steps, TokenizerSpec& spec) {
  // Many byte-level models wrongly name LlamaTokenizer, and AutoTokenizer allows for that.
  if (config.tokenizer_class().name() == "Llama" &&
      find_step(steps.pre_tokenizers, "ByteLevel") != nullptr) {
    config.use_generic_class();
  }
  // transformers replaces the first pattern of any vocabulary this large if the setting asks.
  constexpr TokenId kMinMistralVocabulary = 100'000;
  if (config["fix_mistral_regex"].flag() && spec.vocabulary.size() > kMinMistralVocabulary &&
      !steps.pre_tokenizers.empty() &&
      regex_of(steps.pre_tokenizers.front()) != patterns::kTekken) {
    refuse_contradiction(config["fix_mistral_regex"]);
  }
  const std::vector<std::string> before = describe_steps(steps);
  apply_class_settings(config, steps);
  if (const std::vector<std::string> after = describe_steps(steps); after != before) {
    spec.applied_settings.push_back(fmt::format("steps {}", fmt::join(after, ", ")));
  }
}

void warn_if_rebuilt(const ModelConfig& config, const TextSteps& steps, const JsonTree& model,
                     TokenizerSpec& spec) {
  if (config.tokenizer_class().model.empty()) return;
  const JsonTree rebuilt = config.tokenizer_class().tokenizer_json();
  TextSteps class_steps = text_steps_of(rebuilt);
  apply_class_settings(config, class_steps);

  std::vector<std::string> ours = describe_steps(steps);
  std::vector<std::string> theirs = describe_steps(class_steps);
  ours.push_back(describe_model(model));
  theirs.push_back(describe_model(rebuilt["model"]));
  const auto [in_file, in_class] = std::ranges::mismatch(ours, theirs);
  if (in_file == ours.end()) return;
  const bool class_has_it = std::ranges::count(theirs, *in_file) > 0;
  spec.notes.push_back(fmt::format(
      "warning: AutoTokenizer in transformers 5 can give other ids than tokenizer.json, which is "
      "followed here: it rebuilds the tokenizer class {} {} {}; for its ids, save the folder again "
      "with its save_pretrained",
      printable(config.class_name()), class_has_it ? "with" : "without the file's",
      printable(class_has_it ? *in_class : *in_file)));
}

}  // namespace tokenmill
