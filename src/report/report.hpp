#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/tally.hpp"
#include "dataset/index.hpp"
#include "dataset/record_notes.hpp"
#include "report/curation.hpp"
#include "report/sources.hpp"

namespace tokenmill {

struct LongDocument {
  uint64_t tokens = 0;
  std::string file;
  uint64_t position = 0;
};

/// What the index does not say: what became of the records, and how the last run went.
struct Report {
  [[nodiscard]] bool is_dry_run() const { return curation && curation->is_dry_run; }

  Tally tally;
  KeyCounts unused_fields;
  KeyCounts ignored_members;  // Of archives, by extension.
  std::vector<SourceTotal> sources;
  std::optional<Curation> curation;
  std::vector<LongDocument> longest;  // Conversations, before any cut.
  std::string bos_token;              // Empty if there is none.
  std::string eos_token;
  std::string encoder;
  uint64_t input_files = 0;
  uint64_t ignored_files = 0;
  std::map<std::string, uint64_t> ignored_bytes;  // By extension.
  uint64_t input_bytes = 0;
  uint64_t bytes_converted = 0;  // By this run.
  uint64_t parts_reused = 0;
  uint64_t ranks = 0;  // Zero after a merge, which converts nothing.
  uint64_t memory_limit_bytes = 0;
  uint64_t peak_memory_bytes = 0;
  double seconds = 0;
  /// What each rank converted, and when it ended.
  std::vector<uint64_t> rank_bytes;
  std::vector<double> rank_seconds;
};

/// The text of report.json. Without a report it has only what the index tells.
std::string report_json(const Index& index, const std::optional<Report>& report);

/// The text of report.html: one page that runs no script and fetches nothing. Its size is bounded,
/// whatever the number of files, shards and ranks.
std::string report_html(const Index& index, const Report& report);

/// Commits report.json and report.html.
void write_report(const Layout& layout, const Index& index, const Report& report);

/// Nothing if the dataset has no report.json, which it can do without.
std::optional<Report> read_report(const Layout& layout);

/// `path` names the text in errors.
Report parse_report(const std::string& text, const fs::path& path);

}  // namespace tokenmill
