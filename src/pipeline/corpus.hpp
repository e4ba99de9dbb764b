#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "core/memory_budget.hpp"
#include "input/corpus_options.hpp"
#include "input/input_list.hpp"
#include "pipeline/context.hpp"
#include "pipeline/input_view.hpp"
#include "pipeline/memory_plan.hpp"

namespace tokenmill {

/// The input files, as all ranks agree on them, and how they are read.
struct Corpus {
  ReadOptions reading;
  bool skip_bad_records = false;
  InputList inputs;
  std::unique_ptr<InputView> view;
  /// Files in folders that are of no format that is read.
  uint64_t ignored_files = 0;
  /// Their size by extension. Only the leader has it.
  std::map<std::string, uint64_t> ignored_bytes = {};
};

/// Lists the files, without any in `output`, and charges `budget` for the list.
/// The leader's `commits` gain those of the datasets on the hub.
Corpus list_corpus(const Context& context, const CorpusOptions& options, const fs::path& output,
                   HubCommits& commits, MemoryBudget& budget);

/// Opens every file to find its format and unpacked size, and removes the ignored ones. Each rank
/// probes its share.
void probe_corpus(const Context& context, Corpus& corpus, const RecordMemory& memory);

}  // namespace tokenmill
