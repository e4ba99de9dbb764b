#include "checkpoint/job_options.hpp"

#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "core/tokenizer_file.hpp"
#include "dataset/layout.hpp"

namespace tokenmill {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kMerged = "merged";
constexpr const char* kCurated = "curated";
constexpr const char* kTemplate = "template";

std::string difference_in(const std::string& key, const Json& saved, const Json& current) {
  if (key == "tokenizer_xxh3") return "was made with another tokenizer";
  if (key == kSettingsHashKey) {
    return saved.is_null() ? "was made without the tokenizer settings that change ids (version 0.1 "
                             "ignored them)"
                           : "was made with other tokenizer settings";
  }
  if (key == kInputNamesKey) return "was made from inputs with other values of _path";
  if (key == "processor") return "was made with another preprocessor_config.json";
  if (key == kTemplate) {
    return saved.is_null() ? "was made with no --template"
                           : "was made with another --template, " + saved.value("name", "a file");
  }
  if (saved.is_null() && !current.is_null())
    return fmt::format("was made without --{} {}", key, current.dump());
  if (current.is_null()) return fmt::format("was made with --{} {}", key, saved.dump());
  return fmt::format("was made with --{} {}, not {}", key, saved.dump(), current.dump());
}

// Compares the last `curate` of each. The values of some keys are hashes, which would say nothing.
std::string difference_in_curation(const Json& saved, const Json& current) {
  if (!saved.is_array() || saved.empty() || !saved.back().is_object())
    return "holds a dataset that is not curated";
  if (current.is_null()) return "holds a curated dataset";
  for (const Json* step : {&current.back(), &saved.back()}) {
    for (const auto& item : step->items()) {
      const std::string& key = item.key();
      const Json before = saved.back().value(key, Json());
      const Json now = current.back().value(key, Json());
      if (before == now) continue;
      if (key.starts_with("source")) return "was curated from another dataset";
      if (key == "against" || key == "benchmark") return "was made with another --" + key;
      return difference_in(key, before, now);
    }
  }
  return "was curated from another dataset";
}

}  // namespace

std::optional<std::string> option_difference(const std::string& saved, const std::string& current) {
  if (saved == current) return {};
  const Json was = Json::parse(saved, nullptr, false);
  const Json is = Json::parse(current);
  if (was.is_object() && (was.contains(kCurated) || is.contains(kCurated))) {
    return difference_in_curation(was.value(kCurated, Json()), is.value(kCurated, Json()));
  }
  if (was.contains(kMerged)) return "holds a merge of other datasets";
  if (is.contains(kMerged)) return "holds a conversion";
  if (was.contains("tokenizer_xxh3")) {
    // These come first, since they decide the BOS and EOS.
    std::vector<std::string> keys{kTemplate, "tokenizer_xxh3", kSettingsHashKey};
    for (const Json* options : {&is, &was}) {
      for (const auto& item : options->items()) keys.push_back(item.key());
    }
    if (auto difference = difference_under(keys, saved, current)) return difference;
  }
  return "has a job.jsonl that is damaged or of another version";
}

std::optional<std::string> difference_under(std::span<const std::string> keys,
                                            const std::string& saved, const std::string& current) {
  const Json was = parse_saved_options(saved);
  const Json is = parse_saved_options(current);
  for (const std::string& key : keys) {
    const Json before = was.value(key, Json());
    const Json now = is.value(key, Json());
    if (before != now) return difference_in(key, before, now);
  }
  return {};
}

std::string merged_options(std::span<const std::string> jsons,
                           std::span<const std::string> digests) {
  Json shared = parse_saved_options(jsons.front());
  for (const std::string& json : jsons) {
    const Json options = parse_saved_options(json);
    Json kept;
    for (const auto& [key, value] : shared.items()) {
      if (options.value(key, Json()) == value) kept[key] = value;
    }
    shared = std::move(kept);
  }
  shared.erase(kCurated);
  shared[kMerged] = std::vector(digests.begin(), digests.end());
  return shared.dump();
}

bool is_merged(const std::string& json) { return parse_saved_options(json).contains(kMerged); }

std::string curated_options(const std::string& json, const Json& step) {
  Json options = parse_saved_options(json);
  Json steps = options.value(kCurated, Json::array());
  steps.push_back(step);
  options.erase(kCurated);
  options[kCurated] = std::move(steps);
  return options.dump();
}

// The first release's merge keeps the key before its own, but leaves the lists of removals behind.
bool is_curated(const std::string& json) {
  const Json options = parse_saved_options(json);
  return !options.empty() && std::prev(options.end()).key() == kCurated;
}

// Revision 1 corrected conversations, the values in a --text-pattern, and the doubled BOS and EOS
// of --special-tokens parse.
bool has_other_rules(uint64_t revision, const std::string& json) {
  if (revision >= kRulesRevision) return revision > kRulesRevision;
  const Json options = parse_saved_options(json);
  return options.contains(kTemplate) || !options.value("text-pattern", Json()).empty() ||
         options.value("special-tokens", Json()) == "parse";
}

Json parse_saved_options(const std::string& json) {
  Json options = Json::parse(json, nullptr, false);
  if (!options.is_object()) throw_damaged_options();
  return options;
}

void throw_damaged_options() {
  throw Corruption("the options saved in the dataset are damaged; convert it again");
}

}  // namespace tokenmill
