#include "curate/select/unit_rules.hpp"

#include "curate/select/unit_remover.hpp"
#include "dataset/column_reader.hpp"
#include "dataset/shard_walk.hpp"

namespace tokenmill {

// As in convert, a condition that is false excuses a value of the wrong type for another.
void remove_by_conditions(const CurationJob& job) {
  const std::vector<Condition>& conditions = job.options.conditions;
  const SourceDataset& dataset = job.sources.curated();
  for_each_shard(job, job.sources.own_curated(), [&](const SourceShard& shard) {
    const auto reader = job.sources.open(shard, Fetch::without_bulk);
    std::vector<ColumnReader> columns;
    columns.reserve(conditions.size());
    for (const Condition& condition : conditions) columns.emplace_back(*reader, condition.field());
    UnitRemover remover(job, shard);
    for (uint64_t document = 0; document < reader->entry().documents; ++document) {
      std::optional<size_t> failed;
      std::string mismatch;
      for (size_t i = 0; i < conditions.size(); ++i) {
        const KeptValue value = columns[i].next();
        const std::optional<bool> holds = conditions[i].holds(value);
        if (!holds && mismatch.empty()) mismatch = conditions[i].describe_mismatch(value);
        if (holds == false && !failed) failed = i;
      }
      if (failed) {
        remover.remove(document, Removal::where, *failed);
      } else if (!mismatch.empty()) {
        throw Error("{}, document {}: {}", dataset.layout.folder().string(),
                    dataset.index.document_starts[shard.number] + document, mismatch);
      }
    }
    remover.flush();
  });
}

void remove_by_length(const CurationJob& job) {
  const LengthLimit& limit = job.options.limit;
  const uint64_t most = limit.max && limit.overlong == Overlong::drop ? *limit.max : UINT64_MAX;
  if (limit.min == 0 && most == UINT64_MAX) return;
  for_each_shard(job, job.sources.own_curated(), [&](const SourceShard& shard) {
    UnitRemover remover(job, shard);
    uint64_t document = 0;
    walk_lengths(*job.sources.open(shard, Fetch::without_bulk), [&](uint64_t tokens) {
      if (tokens < limit.min) remover.remove(document, Removal::too_short);
      if (tokens > most) remover.remove(document, Removal::too_long);
      ++document;
    });
    remover.flush();
  });
}

}  // namespace tokenmill
