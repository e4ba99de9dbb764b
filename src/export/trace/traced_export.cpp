#include "export/trace/traced_export.hpp"

#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "dataset/index.hpp"
#include "storage/storage.hpp"

namespace tokenmill {

TracedExport::TracedExport(fs::path manifest)
    : path_(std::move(manifest)),
      json_(nlohmann::ordered_json::parse(read_file(path_), nullptr, false)) {
  for (const char* key : {"format", "sequences", "tokens", "sources", "files", "options"}) {
    if (!json_.contains(key)) throw Corruption("{} is damaged; export again", path_.string());
  }
}

TracedSequence TracedExport::find(uint64_t wanted, const std::string& unit) const {
  TracedSequence found;
  for (const auto& file : json_.at("files")) {
    if (const uint64_t count = file.at(unit); wanted >= count) {
      wanted -= count;
      found.number += file.at("sequences").get<uint64_t>();
      continue;
    }
    found.file = file.at("name");
    search_file(file, wanted, unit == "tokens", found);
    return found;
  }
  const uint64_t all = json_.at(unit);
  throw Error("the export has {} {}; give a number from 0 to {}", format_count(all), unit, all - 1);
}

void TracedExport::search_file(const nlohmann::ordered_json& file, uint64_t wanted, bool is_token,
                               TracedSequence& found) const {
  const File rows = File::open(path_.parent_path() / file.at("sources").get<std::string>());
  std::vector<SourceRow> sequence;
  uint64_t sequences = 0;  // These two are of what lies before it.
  uint64_t tokens = 0;
  uint64_t end = 0;
  const auto is_wanted = [&] {
    return !sequence.empty() && (is_token ? wanted < end : wanted == sequences);
  };
  std::vector<SourceRow> block(16 * kKiB);
  rows.expect(std::array{ByteRange{0, UINT64_MAX}});
  bool is_over = false;
  for (uint64_t at = 0; !is_over && !block.empty(); at += block.size() * sizeof(SourceRow)) {
    block.resize(rows.read_at(at, {reinterpret_cast<char*>(block.data()),
                                   block.size() * sizeof(SourceRow)}) /
                 sizeof(SourceRow));
    for (const SourceRow& row : block) {
      if ((row.tokens & SourceRow::kContinues) == 0 && !sequence.empty()) {
        is_over = is_wanted();
        if (is_over) break;
        ++sequences;
        tokens = end;
        sequence.clear();
      }
      sequence.push_back(row);
      end += row.tokens & ~SourceRow::kContinues;
    }
  }
  if (!is_wanted()) throw Corruption("{} is too short; export again", rows.path().string());
  found.number += sequences;
  found.first_token = tokens;
  const auto& sources = json_.at("sources");
  for (const SourceRow& row : sequence) {
    size_t source = sources.size() - 1;
    while (sources[source].at("first_document") > row.document) --source;
    found.parts.push_back(
        {source, row.document - sources[source].at("first_document").get<uint64_t>()});
  }
}

// It may have moved together with the export.
fs::path TracedExport::find_dataset(size_t source, uint64_t document) const {
  const nlohmann::ordered_json& recorded = json_.at("sources").at(source);
  std::vector<fs::path> places{recorded.at("dataset").get<std::string>()};
  if (recorded.contains("relative") && !is_url(path_))
    places.push_back(
        fs::weakly_canonical(folder_of(path_) / recorded.at("relative").get<std::string>()));
  const std::string digest = recorded.at("digest");
  for (const fs::path& place : places) {
    const Layout layout(place);
    if (try_stat_file(layout.index()) &&
        format_hash(read_index_alone(layout).digest.value()) == digest)
      return place;
  }
  throw Error(
      "that is document {0} of the dataset with digest {1}, which is no longer at {2}; run "
      "tokenmill "
      "inspect DIR --document {0} where it is now",
      document, digest, places.front().string());
}

}  // namespace tokenmill
