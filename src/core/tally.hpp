#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <utility>

#include "core/drop.hpp"

namespace tokenmill {

/// The usual values of --max-length, and what each would cost a set of conversations.
inline constexpr std::array<uint64_t, 7> kCutoffs{512, 1024, 2048, 4096, 8192, 16384, 32768};
struct CutoffLoss {
  uint64_t samples_cut = 0;
  /// Those of them that would be dropped, for their media or with nothing left to train on.
  uint64_t samples_dropped = 0;
  uint64_t trained_tokens = 0;

  bool operator==(const CutoffLoss&) const = default;
};

/// What became of the records of a shard, a rank or a job.
struct Tally {
  uint64_t records_read = 0;
  uint64_t records_written = 0;
  uint64_t cuts = 0;
  uint64_t unknown_tokens = 0;
  uint64_t replaced_characters = 0;
  uint64_t records_truncated = 0;
  uint64_t records_split = 0;
  uint64_t trained_tokens = 0;
  uint64_t placeholders_added = 0;  // In records.
  uint64_t pairs_as_chosen = 0;
  uint64_t headers_cut = 0;
  uint64_t empty_answers = 0;
  uint64_t special_tokens_as_text = 0;
  uint64_t merged_rows = 0;
  uint64_t kept_fields_missing = 0;  // In records.
  uint64_t short_pieces_dropped = 0;
  // Records in which a Jinja template has done that.
  uint64_t system_left_out = 0;
  uint64_t reasoning_left_out = 0;
  uint64_t text_left_out = 0;
  uint64_t results_out_of_order = 0;
  uint64_t answers_not_closed = 0;
  std::array<uint64_t, kDropReasons.size()> dropped{};
  std::array<CutoffLoss, kCutoffs.size()> cutoffs{};

  /// The plain counts, by the names that shards and reports give them.
  static constexpr std::array<std::pair<const char*, uint64_t Tally::*>, 10> counts() {
    return {{{"records_read", &Tally::records_read},
             {"records_written", &Tally::records_written},
             {"cuts", &Tally::cuts},
             {"unknown_tokens", &Tally::unknown_tokens},
             {"replaced_characters", &Tally::replaced_characters},
             {"records_truncated", &Tally::records_truncated},
             {"records_split", &Tally::records_split},
             {"trained_tokens", &Tally::trained_tokens},
             {"placeholders_added", &Tally::placeholders_added},
             {"pairs_as_chosen", &Tally::pairs_as_chosen}}};
  }

  /// Counts of records that were written, but perhaps not as their user meant. The first release
  /// had none of these, so a shard or a report may lack them.
  static constexpr std::array<std::pair<const char*, uint64_t Tally::*>, 11> warning_counts() {
    return {{{"headers_cut", &Tally::headers_cut},
             {"empty_answers", &Tally::empty_answers},
             {"special_tokens_as_text", &Tally::special_tokens_as_text},
             {"merged_rows", &Tally::merged_rows},
             {"kept_fields_missing", &Tally::kept_fields_missing},
             {"short_pieces_dropped", &Tally::short_pieces_dropped},
             {"system_left_out", &Tally::system_left_out},
             {"reasoning_left_out", &Tally::reasoning_left_out},
             {"text_left_out", &Tally::text_left_out},
             {"results_out_of_order", &Tally::results_out_of_order},
             {"answers_not_closed", &Tally::answers_not_closed}}};
  }

  void drop(Drop reason) { ++dropped[reason.index()]; }
  [[nodiscard]] uint64_t count_of(Drop reason) const { return dropped[reason.index()]; }
  [[nodiscard]] uint64_t records_dropped() const {
    return std::accumulate(dropped.begin(), dropped.end(), uint64_t{0});
  }

  [[nodiscard]] uint64_t damaged() const { return count_of(Drop("damaged")); }
  [[nodiscard]] uint64_t bad_records() const {
    uint64_t count = 0;
    for (size_t i = 0; i < dropped.size(); ++i) count += kDropReasons[i].is_bad ? dropped[i] : 0;
    return count;
  }

  [[nodiscard]] uint64_t records_not_selected() const {
    uint64_t count = 0;
    for (size_t i = 0; i < dropped.size(); ++i) count += is_selection_reason(i) ? dropped[i] : 0;
    return count;
  }

  Tally& operator+=(const Tally& other) {
    for (const auto& [name, count] : counts()) this->*count += other.*count;
    for (const auto& [name, count] : warning_counts()) this->*count += other.*count;
    for (size_t i = 0; i < dropped.size(); ++i) dropped[i] += other.dropped[i];
    for (size_t i = 0; i < cutoffs.size(); ++i) {
      cutoffs[i].samples_cut += other.cutoffs[i].samples_cut;
      cutoffs[i].samples_dropped += other.cutoffs[i].samples_dropped;
      cutoffs[i].trained_tokens += other.cutoffs[i].trained_tokens;
    }
    return *this;
  }

  bool operator==(const Tally&) const = default;
};

}  // namespace tokenmill
