#pragma once

#include <cstdint>
#include <memory>

#include "core/memory_budget.hpp"
#include "document/chat/chat_options.hpp"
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
};

/// Lists the files, without any in `output`, and charges `budget` for the list.
Corpus list_corpus(const World& world, const CorpusOptions& options, const fs::path& output,
                   MemoryBudget& budget);

/// Opens every file to find its format and unpacked size, and removes the ignored ones. Each rank
/// probes its share.
void probe_corpus(const Context& context, Corpus& corpus, const RecordMemory& memory);

/// Whether the records are preference pairs, by the first that is a conversation. Fails if many
/// records lack the fields: a field name is probably wrong.
bool holds_pairs(const Corpus& corpus, const ChatOptions& chat, uint64_t memory);

}  // namespace tokenmill
