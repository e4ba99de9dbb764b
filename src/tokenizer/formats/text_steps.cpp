// Version 2.0 of tokenizer.json spreads each ByteLevel and Metaspace pre-tokenizer of version 1.0
// over a piece_normalizer, a Split and the model's byte_level flag. This file puts them together
// again, so that the rest of the reader and its fast paths see one layout.

#include <algorithm>
#include <utility>

#include "tokenizer/formats/hugging_face_steps.hpp"
#include "tokenizer/split/known_patterns.hpp"

namespace tokenmill {
namespace {

JsonTree new_component(std::string type) {
  JsonTree component = JsonTree::empty_object();
  component.set("type", JsonTree::of_string(std::move(type)));
  return component;
}

bool is_split_with(const JsonTree& step, std::string_view behavior) {
  return type_of(step) == "Split" && step["behavior"].string_or("Isolated") == behavior &&
         !step["invert"].flag();
}

void restore_byte_level(Components& steps) {
  const bool uses_regex = !steps.empty() && is_split_with(steps.back(), "Isolated") &&
                          regex_of(steps.back()) == patterns::kGpt2;
  if (uses_regex) steps.pop_back();
  JsonTree& byte_level = steps.emplace_back(new_component("ByteLevel"));
  byte_level.set("add_prefix_space", JsonTree::of_flag(false));
  byte_level.set("use_regex", JsonTree::of_flag(uses_regex));
}

void restore_prefix_space(Components& steps) {
  if (!steps.empty() && type_of(steps.front()) == "ByteLevel") {
    return steps.front().set("add_prefix_space", JsonTree::of_flag(true));
  }
  steps.insert(steps.begin(), new_component("PrefixSpace"));
}

void restore_metaspace(const JsonTree& piece_normalizer, Components& steps) {
  const JsonTree& replacement = piece_normalizer.at("replacement");
  const bool splits = !steps.empty() && is_split_with(steps.front(), "MergedWithNext") &&
                      steps.front()["pattern"]["String"].string_or("") == replacement.string();
  if (splits) steps.erase(steps.begin());
  JsonTree metaspace = new_component("Metaspace");
  metaspace.set("replacement", replacement);
  metaspace.set("prepend_scheme", piece_normalizer.at("prepend"));
  metaspace.set("split", JsonTree::of_flag(splits));
  steps.insert(steps.begin(), std::move(metaspace));

  const std::string& whitespace = piece_normalizer.at("whitespace_match").string();
  if (whitespace == "only_space") return;
  if (whitespace != "any_unicode") refuse_component("whitespace_match", whitespace);
  if (!splits || piece_normalizer.at("prepend").string() != "always") {
    refuse_component("whitespace_match", "any_unicode without prepend always and a Split");
  }
  steps.insert(steps.begin(), new_component("WhitespaceSplit"));
}

}  // namespace

TextSteps text_steps_of(const JsonTree& file) {
  TextSteps steps{flatten(file["normalizer"], "normalizers"),
                  flatten(file["pre_tokenizer"], "pretokenizers")};
  if (file["version"].string_or("") != "2.0") return steps;

  if (file["model"]["byte_level"].flag()) restore_byte_level(steps.pre_tokenizers);
  const JsonTree& piece_normalizer = file["piece_normalizer"];
  if (piece_normalizer.is_null()) return steps;
  const std::string& type = type_of(piece_normalizer);
  if (type == "PrefixSpace") {
    restore_prefix_space(steps.pre_tokenizers);
  } else if (type == "Metaspace") {
    restore_metaspace(piece_normalizer, steps.pre_tokenizers);
  } else {
    refuse_component("piece_normalizer", type);
  }
  return steps;
}

}  // namespace tokenmill
