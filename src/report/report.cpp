#include "report/report.hpp"

#include <array>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/utf8.hpp"
#include "report/length_figures.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

using Json = nlohmann::ordered_json;

// Calls `visit(key, member)` for the plain members, for writing and for reading alike.
template <class MaybeConstReport, class Visit>
void for_each_member(MaybeConstReport& report, Visit visit) {
  for (const auto& [name, count] : Tally::counts()) visit(name, report.tally.*count);
  visit("bos_token", report.bos_token);
  visit("eos_token", report.eos_token);
  visit("encoder", report.encoder);
  visit("input_files", report.input_files);
  visit("ignored_files", report.ignored_files);
  visit("input_bytes", report.input_bytes);
  visit("bytes_converted", report.bytes_converted);
  visit("parts_reused", report.parts_reused);
  visit("ranks", report.ranks);
  visit("memory_limit_bytes", report.memory_limit_bytes);
  visit("peak_memory_bytes", report.peak_memory_bytes);
  visit("seconds", report.seconds);
  visit("rank_bytes", report.rank_bytes);
  visit("rank_seconds", report.rank_seconds);
}

Json lengths_json(const Histogram& lengths) {
  return {{"min", lengths.percentile(0)},
          {"p50", lengths.percentile(50)},
          {"p90", lengths.percentile(90)},
          {"p99", lengths.percentile(99)},
          {"max", lengths.percentile(100)}};
}

void add_cut_lengths(const Report& report, Json& json) {
  for (size_t i = 0; i < kCutoffs.size(); ++i) {
    const CutoffLoss& loss = report.tally.cutoffs[i];
    json["cutoffs"].push_back({{"max_length", kCutoffs[i]},
                               {"samples_cut", loss.samples_cut},
                               {"samples_dropped", loss.samples_dropped},
                               {"trained_tokens_lost", loss.trained_tokens}});
  }
  for (const auto& [tokens, file, position] : report.longest) {
    json["longest"].push_back({{"tokens", tokens}, {"file", file}, {"position", position}});
  }
}

void read_cut_lengths(const Json& json, Report& report) {
  for (size_t i = 0; i < kCutoffs.size() && json.contains("cutoffs"); ++i) {
    const Json& loss = json["cutoffs"].at(i);
    report.tally.cutoffs[i] = {loss.at("samples_cut"), loss.at("samples_dropped"),
                               loss.at("trained_tokens_lost")};
  }
  for (const Json& sample : json.value("longest", Json::array())) {
    report.longest.push_back({sample.at("tokens"), sample.at("file"), sample.at("position")});
  }
}

Json sources_json(const Report& report) {
  Json list = Json::array();
  for (const auto& [name, files, documents, tokens, removed, text] : report.sources) {
    list.push_back({{"name", name.empty() ? Json() : Json(name)},
                    {"files", files},
                    {"documents", documents},
                    {"tokens", tokens}});
    if (report.curation) list.back()["removed"] = removed;
    if (text.tokens == 0) continue;
    list.back().update({{"text_bytes", text.bytes},
                        {"text_tokens", text.tokens},
                        {"bytes_per_token", text.bytes_per_token()}});
  }
  return list;
}

void read_sources(const Json& json, Report& report) {
  for (const Json& source : json.value("sources", Json::array())) {
    const Json& name = source.at("name");
    report.sources.push_back(
        {name.is_null() ? "" : name.get<std::string>(),
         source.at("files"),
         source.at("documents"),
         source.at("tokens"),
         source.value("removed", uint64_t{0}),
         {source.value("text_bytes", uint64_t{0}), source.value("text_tokens", uint64_t{0})}});
  }
}

// The first release wrote none of these keys.
void add_notes(const Report& report, Json& json) {
  for (const auto& [name, count] : Tally::warning_counts()) json[name] = report.tally.*count;
  json["unused_fields"] = report.unused_fields.counts();
  json["ignored_bytes"] = report.ignored_bytes;
  json["ignored_members"] = report.ignored_members.counts();
  json["max_listed_drops"] = RecordNotes::kMaxListed;
}

void read_notes(const Json& json, Report& report) {
  using Counts = std::map<std::string, uint64_t>;
  for (const auto& [name, count] : Tally::warning_counts()) {
    report.tally.*count = json.value(name, uint64_t{0});
  }
  for (const auto& [key, count] : json.value("unused_fields", Counts())) {
    report.unused_fields.add(key, count);
  }
  for (const auto& [extension, count] : json.value("ignored_members", Counts())) {
    report.ignored_members.add(extension, count);
  }
  report.ignored_bytes = json.value("ignored_bytes", Counts());
}

Json index_json(const Index& index) {
  return {
      {"format_version", index.format_version},
      {"kind", index.kind},
      {"documents", index.documents()},
      {"tokens", index.tokens()},
      {"digest", format_hash(index.digest.value())},
      {"shards", index.shard_names.size()},
      {"output_bytes",
       std::accumulate(index.shard_bytes.begin(), index.shard_bytes.end(), uint64_t{0})},
      {"vocab_size", index.vocab_size},
      {"bos_id", index.bos_id ? Json(*index.bos_id) : Json(-1)},
      {"eos_id", index.eos_id ? Json(*index.eos_id) : Json(-1)},
      {"lengths", lengths_json(index.histogram)},
      {"length_buckets", buckets_json(length_buckets(index.histogram))},
      {"job", Json::parse(index.job, nullptr, false)},
  };
}

}  // namespace

std::string report_json(const Index& index, const std::optional<Report>& report) {
  Json json = index_json(index);
  if (!index.field_names.empty()) json["fields"] = index.field_names;
  const bool is_text = index.uncut_histogram.counts().empty();
  if (!is_text) json["uncut_lengths"] = lengths_json(index.uncut_histogram);
  if (report) {
    if (!is_text) add_cut_lengths(*report, json);
    for_each_member(*report, [&](const char* key, const auto& member) { json[key] = member; });
    Json& dropped = json["records_dropped"] = Json::object();
    for (size_t i = 0; i < kDropReasons.size(); ++i) {
      const uint64_t count = report->tally.dropped[i];
      if (count > 0) dropped[std::string(kDropReasons[i].name)] = count;
    }
    add_notes(*report, json);
    json["sources"] = sources_json(*report);
    if (report->curation) add_curation(*report->curation, json);
  }
  return printable_json(json.dump(2, ' ', false, Json::error_handler_t::replace)) + '\n';
}

void write_report(const Layout& layout, const Index& index, const Report& report) {
  write_file(layout.report(), report_json(index, report));
  write_file(layout.report_page(), report_html(index, report));
}

std::optional<Report> read_report(const Layout& layout) {
  if (!path_exists(layout.report())) return {};
  return parse_report(read_file(layout.report()), layout.report());
}

Report parse_report(const std::string& text, const fs::path& path) {
  try {
    const Json json = Json::parse(text);
    Report report;
    for_each_member(report, [&](const char* key, auto& member) { json.at(key).get_to(member); });
    for (size_t i = 0; i < kDropReasons.size(); ++i) {
      report.tally.dropped[i] =
          json.at("records_dropped").value(std::string(kDropReasons[i].name), uint64_t{0});
    }
    read_cut_lengths(json, report);
    read_sources(json, report);
    read_notes(json, report);
    report.curation = read_curation(json);
    return report;
  } catch (const Json::exception&) {
    throw Corruption("{} is damaged; remove it and run the command that made it again",
                     path.string());
  }
}

}  // namespace tokenmill
