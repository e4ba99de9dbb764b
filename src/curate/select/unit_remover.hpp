#pragma once

#include <cstdint>
#include <vector>

#include "curate/curation_job.hpp"

namespace tokenmill {

/// Notes the removals of one shard in the verdicts. A unit that is removed already keeps its
/// reason.
class UnitRemover {
 public:
  UnitRemover(const CurationJob& job, const SourceShard& shard) : job_(job), shard_(shard) {}

  /// Documents are numbered in the shard, and must come in order. `rule` goes into `matches`.
  void remove(uint64_t document, Removal reason, uint64_t rule = 0) {
    slots_.push_back(shard_.first_slot + document / job_.sources.documents_per_unit());
    causes_.push_back({reason, rule});
    if (slots_.size() == kAtOnce) flush();
  }

  /// Must follow the last `remove`.
  void flush() {
    std::vector<bool> is_new(slots_.size());
    job_.verdicts.fates.update(slots_, [&](size_t i, Fate& fate) {
      is_new[i] = !fate.is_removed();
      if (is_new[i]) fate = Fate::of(causes_[i].reason);
    });
    job_.verdicts.matches.update(slots_, [&](size_t i, uint64_t& match) {
      if (is_new[i]) match = causes_[i].rule;
    });
    slots_.clear();
    causes_.clear();
  }

 private:
  static constexpr size_t kAtOnce = 8192;

  struct Cause {
    Removal reason;
    uint64_t rule;
  };

  const CurationJob& job_;
  const SourceShard& shard_;
  std::vector<uint64_t> slots_;
  std::vector<Cause> causes_;
};

}  // namespace tokenmill
