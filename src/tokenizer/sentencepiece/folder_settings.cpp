#include "tokenizer/sentencepiece/folder_settings.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "tokenizer/config/apply.hpp"

namespace tokenmill {
namespace {

void apply_lowercasing(const ModelConfig& config, TokenizerSpec& spec) {
  const TokenizerClass& type = config.tokenizer_class();
  const bool is_listed = !type.names.empty();
  if (is_listed && !type.reads(TokenizerClass::kCasing)) return;
  const auto refuse_if = [&](std::string_view setting, bool value) {
    if (config[setting].flag(!value) != value) return;
    throw Error(
        "{} sets {} to {}, which is not implemented for a SentencePiece model of this class; "
        "use the model's tokenizer.json",
        kTokenizerConfigFile, setting, value);
  };
  refuse_if("split_by_punct", true);
  refuse_if("keep_accents", false);
  // Classes differ in how they lowercase, so an unlisted class cannot be followed.
  if (!is_listed) refuse_if("do_lower_case", true);
  if (!config["do_lower_case"].flag()) return;
  spec.normalizers.push_back(map_characters(named_mapping("lowercase")));
  spec.applied_settings.emplace_back("lowercase");
}

// Whether the text after an added token gets no dummy prefix: transformers' legacy=false.
bool prefixes_only_first_piece(const ModelConfig& config) {
  const TokenizerClass& type = config.tokenizer_class();
  const bool is_legacy_by_default = type.default_of("legacy") != "false";
  const bool reads_legacy = type.reads(TokenizerClass::kLegacy) || type.names.empty();
  return !(reads_legacy ? config["legacy"].flag(is_legacy_by_default) : is_legacy_by_default);
}

bool can_match_added_tokens(const TokenizerOptions& options, const TokenizerSpec& spec) {
  return options.matches_special_tokens() || !options.added_tokens.empty() ||
         !std::ranges::all_of(spec.added(), &AddedToken::special);
}

}  // namespace

void renumber_pieces(const ModelConfig& config, SentencePieceModel& model, TokenizerSpec& spec) {
  using enum SentencePieceModel::Type;
  const auto& layout = config.tokenizer_class().pieces;
  if (!layout) {
    throw Error(
        "the tokenizer class {} rewrites the text or renumbers the pieces in a way that is not "
        "implemented; use the model's tokenizer.json",
        printable(config.class_name()));
  }
  if (layout->first_tokens.empty()) return;
  const auto replaced =
      std::span(model.pieces).first(std::min<size_t>(layout->replaced_pieces, model.pieces.size()));
  const auto is_control = [](const auto& piece) { return piece.type == control; };
  if (replaced.size() < layout->replaced_pieces || replaced[0].type != unknown ||
      !std::ranges::all_of(replaced.subspan(1), is_control)) {
    throw Error(
        "it does not start with the pieces <unk>, <s> and </s>, which the tokenizer class {} "
        "expects; correct tokenizer_class in {}",
        printable(config.class_name()), kTokenizerConfigFile);
  }
  std::vector<SentencePieceModel::Piece> first;
  for (const std::string_view text : fields_of(layout->first_tokens)) {
    first.push_back({text, 0, text == "<unk>" ? unknown : control});
  }
  model.pieces.erase(model.pieces.begin(), model.pieces.begin() + layout->replaced_pieces);
  model.pieces.insert(model.pieces.begin(), first.begin(), first.end());
  model.id_offset = narrow<uint32_t>(first.size()) - layout->replaced_pieces;
  spec.applied_settings.push_back(fmt::format("first pieces {}", layout->first_tokens));
}

void add_folder_tokens(LoadSettings settings, const SentencePieceModel& model,
                       TokenizerSpec& spec) {
  const TokenizerClass& type = settings.config.tokenizer_class();
  const auto append = [&](const std::string& text) {
    if (spec.find(text)) return;
    spec.add_token(
        {.text = text, .special = true, .strips_left = text == "<mask>" && type.mask_strips_left});
    spec.applied_settings.push_back("last piece " + text);
  };
  for (const std::string_view text : fields_of(type.pieces.value().last_tokens))
    append(std::string(text));
  for (uint64_t i = settings.config.extra_ids(); i > 0; --i)
    append(fmt::format("<extra_id_{}>", i - 1));

  const auto adapt = [&](AddedToken& token) {
    // Normalizing the token itself would give it a dummy prefix.
    token.normalized = false;
    // sentencepiece matches a user-defined piece by itself.
    const std::optional<TokenId> id = spec.vocabulary.find(token.text);
    return !id || model.pieces[*id].type != SentencePieceModel::Type::user_defined ||
           token != AddedToken{token.text, *id};
  };
  // A class with its own Python code takes the declared ids as they are.
  add_declared_tokens(settings, type.names.empty() ? DeclaredIds::keep : DeclaredIds::renumber,
                      spec, adapt);
}

void apply_text_settings(LoadSettings settings, SentencePieceModel& model, TokenizerSpec& spec) {
  const ModelConfig& config = settings.config;
  if (config.rules() == TokenizerRules::first_release) return;
  apply_lowercasing(config, spec);
  if (!model.add_dummy_prefix || model.whitespace_as_suffix) return;
  if (config.tokenizer_class().reads(TokenizerClass::kPrefixSpace) &&
      !config["add_prefix_space"].flag(true)) {
    model.add_dummy_prefix = spec.decoder.leading_space = false;
    spec.applied_settings.emplace_back("no dummy prefix");
    return;
  }
  // Such a model strips the spaces around each piece of text, and the prefix restores one.
  if (model.remove_extra_whitespaces) return;

  const bool only_first =
      prefixes_only_first_piece(config) && can_match_added_tokens(settings.options, spec);
  // A template such as "[INST] {{content}}" writes the space that the dummy prefix stands for.
  const bool unless_space = settings.options.has_template;
  if (!only_first && !unless_space) return;
  model.add_dummy_prefix = false;
  spec.stages.push_back(Stage::rewriting(
      add_prefix(" ", unless_space ? std::vector<std::string>{" "} : std::vector<std::string>{}),
      only_first));
  spec.first_cached_stage = spec.stages.size();
  spec.applied_settings.push_back(fmt::format("dummy prefix {:d}{:d}", only_first, unless_space));
}

}  // namespace tokenmill
