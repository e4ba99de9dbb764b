#include "checkpoint/job_options.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/hash.hpp"

namespace tokenmill {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kMerged = "merged";
constexpr const char* kTemplate = "template";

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

template <class Read>
auto from_saved(const std::string& json, Read read) {
  try {
    return read(Json::parse(json));
  } catch (const Json::exception&) {
    throw Error("the options saved in the dataset are damaged; convert it again");
  }
}

std::string difference_in(const std::string& key, const Json& saved, const Json& current) {
  if (key == "tokenizer_xxh3") return "was made with another tokenizer";
  if (key == "processor") return "was made with another preprocessor_config.json";
  if (key == kTemplate) {
    return saved.is_null() ? "was made with no --template"
                           : "was made with another --template, " + saved.value("name", "a file");
  }
  return fmt::format("was made with --{} {}, not {}", key, saved.dump(), current.dump());
}

}  // namespace

// Each key but the first is the name of a flag.
std::string options_json(const Tokenizing& tokenizing, const ReadOptions& reading,
                         const std::string& chat) {
  const auto& [model_hash, tokenizer, bos, eos, limit] = tokenizing;
  const TableOptions& table = reading.table;
  Json options{
      {"tokenizer_xxh3", format_hash(model_hash)},
      {"format", reading.format ? kFormatNames[static_cast<size_t>(*reading.format)] : "auto"},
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
      {"max-length", id_or_none(limit.max)},
      {"overlong", kOverlongNames[static_cast<size_t>(limit.overlong)]},
      {"bos", id_or_none(bos)},
      {"eos", id_or_none(eos)},
      {"special-tokens", kSpecialTokenNames[tokenizer.parse_special ? 1 : 0]},
      {"add-token", tokenizer.added_tokens},
      {"tiktoken-pattern", tokenizer.tiktoken_pattern},
      {"prepare-text", kPreparationNames[tokenizer.ru_transformers ? 1 : 0]},
      {"sentencepiece-version",
       kUnigramScoringNames[static_cast<size_t>(tokenizer.unigram_scoring)]},
  };
  options.update(Json::parse(chat));
  return options.dump();
}

Tokenizing tokenizing_in(const std::string& json) {
  return from_saved(json, [](const Json& saved) {
    TokenizerOptions options;
    options.parse_special = saved.value("special-tokens", "") == kSpecialTokenNames[1];
    options.added_tokens = saved.value("add-token", options.added_tokens);
    options.tiktoken_pattern = saved.value("tiktoken-pattern", "");
    options.ru_transformers = saved.value("prepare-text", "") == kPreparationNames[1];
    options.unigram_scoring = scoring_of_version(saved.value("sentencepiece-version", ""))
                                  .value_or(options.unigram_scoring);
    const LengthLimit limit{
        id_in(saved, "max-length"),
        choice_in<Overlong>(saved, "overlong", kOverlongNames).value_or(Overlong::truncate)};
    return Tokenizing{parse_hash(saved.value("tokenizer_xxh3", "")).value_or(0), options,
                      id_in(saved, "bos"), id_in(saved, "eos"), limit};
  });
}

ReadOptions reading_in(const std::string& json) {
  return from_saved(json, [](const Json& saved) {
    ReadOptions reading;
    reading.format = choice_in<Format>(saved, "format", kFormatNames);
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
    if (const std::string name = saved.value("encoding", ""); name != "UTF-8") {
      reading.encoding = name;
    }
    reading.replace_invalid = saved.value("invalid-utf8", "") == "replace";
    reading.separator = saved.value("separator", "");
    reading.unit = choice_in<DocumentUnit>(saved, "document", kUnitNames).value_or(reading.unit);
    reading.cut_text_at = saved.value("cut-text-at", reading.cut_text_at);
    reading.max_record_size = saved.value("max-record-size", reading.max_record_size);
    return reading;
  });
}

std::string option_difference(const std::string& saved, const std::string& current) {
  const Json was = Json::parse(saved, nullptr, false);
  const Json is = Json::parse(current);
  if (was.contains(kMerged)) return "holds a merge of other datasets";
  if (is.contains(kMerged)) return "holds a conversion";
  // First, since a template decides the BOS and EOS.
  if (was.is_object() && was.value(kTemplate, Json()) != is.value(kTemplate, Json())) {
    return difference_in(kTemplate, was.value(kTemplate, Json()), {});
  }
  for (const auto& [key, value] : is.items()) {
    if (!was.contains(key)) break;
    if (was[key] != value) return difference_in(key, was[key], value);
  }
  return "has a job.jsonl that is damaged or of another version";
}

std::optional<std::string> token_difference(const std::string& saved, const std::string& current) {
  constexpr std::array kKeys{
      "tokenizer_xxh3", kTemplate,   "processor",        "bos",          "eos",
      "special-tokens", "add-token", "tiktoken-pattern", "prepare-text", "sentencepiece-version"};
  for (const char* key : kKeys) {
    const auto value = [&](const Json& options) { return options.value(key, Json()); };
    const Json was = from_saved(saved, value);
    const Json is = from_saved(current, value);
    if (was != is) return difference_in(key, was, is);
  }
  return {};
}

std::string merged_options(std::span<const std::string> jsons,
                           std::span<const std::string> digests) {
  Json shared = from_saved(jsons.front(), [](const Json& options) { return options; });
  for (const std::string& json : jsons) {
    shared = from_saved(json, [&](const Json& options) {
      Json kept;
      for (const auto& [key, value] : shared.items()) {
        if (options.value(key, Json()) == value) kept[key] = value;
      }
      return kept;
    });
  }
  shared[kMerged] = std::vector(digests.begin(), digests.end());
  return shared.dump();
}

bool is_merged(const std::string& json) {
  return from_saved(json, [](const Json& options) { return options.contains(kMerged); });
}

}  // namespace tokenmill
