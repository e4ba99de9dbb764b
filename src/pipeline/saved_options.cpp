#include "pipeline/saved_options.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>
#include <vector>

#include "checkpoint/job_options.hpp"
#include "document/chat/chat_rows.hpp"
#include "document/model_options.hpp"
#include "input/corpus_options.hpp"
#include "report/html.hpp"

namespace tokenmill {
namespace {

using Json = nlohmann::ordered_json;

Json id_or_none(std::optional<TokenId> id) { return id ? Json(*id) : Json("none"); }

std::optional<TokenId> id_in(const Json& saved, const char* key) {
  const Json value = saved.value(key, Json());
  return value.is_number() ? std::optional(value.get<TokenId>()) : std::nullopt;
}

template <class Enum>
std::optional<Enum> choice_in(const Json& saved, const char* key,
                              std::span<const std::string_view> names) {
  const auto found = std::find(names.begin(), names.end(), saved.value(key, ""));
  if (found == names.end()) return {};
  return static_cast<Enum>(found - names.begin());
}

// Frozen: any change here makes every existing dataset a different job.
Json version_1_json(const SavedOptions& job) {
  const auto& [model_hash, tokenizer, reading, rules, settings_hash] = job;
  const TableOptions& table = reading.table;
  Json options{
      {"tokenizer_xxh3", format_hash(model_hash)},
      {"format", reading.format != nullptr ? reading.format->name : "auto"},
      {"field",
       reading.text.is_one_field() ? Json(reading.text.fields[0]) : Json(reading.text.fields)},
      {"text-pattern", reading.text.between},
      {"delimiter", table.delimiter ? std::string(1, *table.delimiter) : "auto"},
      {"header", !table.has_header ? "auto" : (*table.has_header ? "yes" : "no")},
      {"quoting", table.quoting ? "csv" : "none"},
      {"encoding", reading.encoding.empty() ? "UTF-8" : reading.encoding},
      {"invalid-utf8", reading.replace_invalid ? "replace" : "reject"},
      {"separator", reading.separator},
      {"document", kUnitNames[static_cast<size_t>(reading.unit)]},
      {"cut-text-at", reading.cut_text_at},
      {"max-record-size", reading.max_record_size},
      {"max-length", id_or_none(rules.limit.max)},
      {"overlong", kOverlongNames[static_cast<size_t>(rules.limit.overlong)]},
      {"bos", id_or_none(rules.markers.bos)},
      {"eos", id_or_none(rules.markers.eos)},
      {"special-tokens", tokenizer.special_policy()},
      {"add-token", tokenizer.added_tokens},
      {"tiktoken-pattern", tokenizer.tiktoken_pattern},
      {"prepare-text", kPreparationNames[tokenizer.ru_transformers ? 1 : 0]},
      {"sentencepiece-version",
       kUnigramScoringNames[static_cast<size_t>(tokenizer.unigram_scoring)]},
  };
  if (rules.chat) options.update(Json::parse(chat_options_json(*rules.chat)));
  return options;
}

void read_version_1(const Json& saved, TokenizerOptions& options) {
  options.parse_special = saved.value("special-tokens", "") == kSpecialTokenNames[1];
  options.marks_pattern = saved.value("special-tokens", "") == kSpecialTokenNames[2];
  if (options.marks_pattern)
    options.pattern_literals = saved.value("text-pattern", options.pattern_literals);
  options.added_tokens = saved.value("add-token", options.added_tokens);
  options.tiktoken_pattern = saved.value("tiktoken-pattern", "");
  options.ru_transformers = saved.value("prepare-text", "") == kPreparationNames[1];
  options.unigram_scoring = scoring_of_version(saved.value("sentencepiece-version", ""))
                                .value_or(options.unigram_scoring);
}

void read_version_1(const Json& saved, ReadOptions& reading) {
  reading.format = format_by_name(saved.value("format", ""));
  const Json field = saved.value("field", Json(kDefaultField));
  (field.is_array() ? field : Json::array({field})).get_to(reading.text.fields);
  reading.text.between = saved.value("text-pattern", reading.text.between);
  if (const std::string delimiter = saved.value("delimiter", ""); delimiter.size() == 1) {
    reading.table.delimiter = delimiter[0];
  }
  if (const std::string header = saved.value("header", "auto"); header != "auto") {
    reading.table.has_header = header == "yes";
  }
  reading.table.quoting = saved.value("quoting", "") != "none";
  if (const std::string name = saved.value("encoding", ""); name != "UTF-8")
    reading.encoding = name;
  reading.replace_invalid = saved.value("invalid-utf8", "") == "replace";
  reading.separator = saved.value("separator", "");
  reading.unit = choice_in<DocumentUnit>(saved, "document", kUnitNames).value_or(reading.unit);
  reading.cut_text_at = saved.value("cut-text-at", reading.cut_text_at);
  reading.max_record_size = saved.value("max-record-size", reading.max_record_size);
}

const OptionTable& content_options() {
  static const OptionTable table = join_tables({table_of(corpus_rows()), model_option_table()});
  return table;
}

// As if a user had given them.
OptionValues later_values_in(const Json& saved) {
  OptionValues values(content_options());
  for (const auto& [name, value] : saved.items()) {
    if (is_version_1_option(name) || find_option(content_options(), name) == nullptr) continue;
    for (const Json& text : value.is_array() ? value : Json::array({value})) values.add(name, text);
  }
  return values;
}

// The rows store the later options, and then version 1's keys replace their defaults.
SavedOptions read_options(const std::string& json, std::optional<ChatOptions> chat) {
  const Json saved = parse_saved_options(json);
  try {
    const OptionValues later = later_values_in(saved);
    CorpusOptions corpus;
    store_values(corpus_rows(), later, corpus);
    read_version_1(saved, corpus.reading);

    ModelOptions model;
    store_model_values(later, model);
    read_version_1(saved, model.tokenizing);
    if (const auto definition = template_in(json))
      add_template_tokens(*definition, model.tokenizing);
    model.selection.seed = saved.value("seed", uint64_t{0});
    model.limit.max = id_in(saved, "max-length");
    model.limit.overlong =
        choice_in<Overlong>(saved, "overlong", kOverlongNames).value_or(Overlong::truncate);

    if (chat) {
      for (const auto& [option, store] : chat_rows()) {
        for (const OptionValue& value : later.all(option.name)) store(value, *chat);
      }
      corpus.reading.keys = record_keys(*chat);
      corpus.reading.gives_spans = refers_to_inputs(*chat);
    }
    corpus.reading.extra_fields = model.selection.extra_fields();
    return {parse_hash(saved.value("tokenizer_xxh3", "")).value_or(0),
            model.tokenizing,
            corpus.reading,
            {{id_in(saved, "bos"), id_in(saved, "eos")},
             model.limit,
             std::move(chat),
             {},
             model.tokenizing.parse_special,
             model.selection,
             model.tokenizing.pattern_literals},
            parse_hash(saved.value(kSettingsHashKey, ""))};
  } catch (const Json::exception&) {
    throw_damaged_options();
  }
}

}  // namespace

bool is_version_1_option(std::string_view name) {
  static const Json keys = [] {
    SavedOptions all;
    all.rules.chat.emplace().definition = "{}";
    all.rules.chat->processor.emplace();
    return version_1_json(all);
  }();
  return keys.contains(name);
}

std::string options_json(const SavedOptions& job, const RecordedOptions& given) {
  Json options = version_1_json(job);
  if (job.settings_hash) options[kSettingsHashKey] = format_hash(*job.settings_hash);
  // Version 1 has this key for conversations only.
  if (job.rules.selection.seed != 0) options["seed"] = job.rules.selection.seed;
  for (const auto& [name, texts] : given) {
    if (!is_version_1_option(name))
      options[name] = texts.size() == 1 ? Json(texts.front()) : Json(texts);
  }
  return options.dump();
}

SavedOptions read_saved_options(const std::string& json) {
  return read_options(json, chat_options_in(json));
}

SavedOptions read_saved_tokenizing(const std::string& json) {
  return read_options(json, std::nullopt);
}

std::optional<std::string> token_difference(const std::string& saved, const std::string& current) {
  std::vector<std::string> keys{"tokenizer_xxh3", "template", kSettingsHashKey, "processor"};
  for (const Option& option : content_options()) {
    if (option.effect == Effect::ids) keys.emplace_back(option.name);
  }
  if (read_saved_tokenizing(saved).tokenizing.marks_pattern) keys.emplace_back("text-pattern");
  return difference_under(keys, saved, current);
}

std::optional<std::string> vocabulary_difference(const std::string& saved,
                                                 const std::string& current) {
  const TokenizerOptions first = read_saved_tokenizing(saved).tokenizing;
  const TokenizerOptions second = read_saved_tokenizing(current).tokenizing;
  std::vector<std::string> keys{"tokenizer_xxh3"};
  // The hash covers only the settings that apply, and more do where special tokens are matched.
  if (first.has_template == second.has_template &&
      first.matches_special_tokens() == second.matches_special_tokens()) {
    keys.emplace_back(kSettingsHashKey);
  }
  if (auto difference = difference_under(keys, saved, current)) return difference;
  const std::vector<std::string>& theirs = first.added_tokens;
  const std::vector<std::string>& ours = second.added_tokens;
  const auto [their_token, our_token] = std::ranges::mismatch(theirs, ours);
  if (their_token == theirs.end() || our_token == ours.end()) return {};
  return fmt::format("adds the token {} in place of {}", *their_token, *our_token);
}

}  // namespace tokenmill
