#include "report/curation.hpp"

#include <nlohmann/json.hpp>
#include <utility>

namespace tokenmill {
namespace {

nlohmann::ordered_json removals_json(const RemovalCounts& counts) {
  nlohmann::ordered_json json;
  for (size_t i = 0; i < kRemovalNames.size(); ++i) {
    if (static_cast<Removal>(i) <= Removal::contaminated || counts.by_reason[i] > 0)
      json[kRemovalNames[i]] = counts.by_reason[i];
  }
  return json;
}

RemovalCounts read_removals(const nlohmann::ordered_json& json) {
  RemovalCounts counts;
  for (size_t i = 0; i < kRemovalNames.size(); ++i)
    counts.by_reason[i] = json.value(kRemovalNames[i], uint64_t{0});
  return counts;
}

}  // namespace

void add_curation(const Curation& curation, nlohmann::ordered_json& json) {
  json["removed"] = removals_json(curation.removed);
  json["removed_earlier"] = removals_json(curation.removed_earlier);
  json["tokens_removed"] = curation.tokens_removed;
  json["dry_run"] = curation.is_dry_run;
  json["largest_clusters"] = json["benchmarks"] = nlohmann::ordered_json::array();
  for (const auto& [removed, kept, against, file, position, text] : curation.largest_clusters) {
    nlohmann::ordered_json cluster{{"removed", removed},
                                   {"kept", kept},
                                   {"file", file},
                                   {"position", position},
                                   {"text", text}};
    if (!against.empty()) cluster["against"] = against;
    json["largest_clusters"].push_back(std::move(cluster));
  }
  for (const auto& [file, items, unchecked, found] : curation.benchmarks) {
    json["benchmarks"].push_back(
        {{"file", file}, {"items", items}, {"unchecked", unchecked}, {"found", found}});
  }
  if (curation.documents_cut > 0)
    json.update(
        {{"documents_cut", curation.documents_cut}, {"pieces_added", curation.pieces_added}});
  for (const auto& [field, file, values, not_found] : curation.lists) {
    json["lists"].push_back(
        {{"field", field}, {"file", file}, {"values", values}, {"not_found", not_found}});
  }
}

std::optional<Curation> read_curation(const nlohmann::ordered_json& json) {
  if (!json.contains("removed")) return {};
  Curation curation{read_removals(json.at("removed")),
                    read_removals(json.at("removed_earlier")),
                    json.at("tokens_removed"),
                    json.at("dry_run"),
                    {},
                    {}};
  for (const auto& cluster : json.at("largest_clusters")) {
    curation.largest_clusters.push_back({cluster.at("removed"), cluster.at("kept"),
                                         cluster.value("against", ""), cluster.at("file"),
                                         cluster.at("position"), cluster.at("text")});
  }
  for (const auto& total : json.at("benchmarks")) {
    curation.benchmarks.push_back(
        {total.at("file"), total.at("items"), total.at("unchecked"), total.at("found")});
  }
  curation.documents_cut = json.value("documents_cut", uint64_t{0});
  curation.pieces_added = json.value("pieces_added", uint64_t{0});
  for (const auto& list : json.value("lists", nlohmann::ordered_json::array())) {
    curation.lists.push_back(
        {list.at("field"), list.at("file"), list.at("values"), list.at("not_found")});
  }
  return curation;
}

}  // namespace tokenmill
