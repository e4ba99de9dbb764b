#pragma once

#include <cstdint>
#include <optional>

#include "dataset/compression.hpp"
#include "document/model_options.hpp"
#include "input/corpus_options.hpp"

namespace tokenmill {

struct OutputOptions {
  fs::path folder;
  /// Unset: chosen from the corpus's size and the number of ranks.
  std::optional<uint64_t> part_size;
  Compression compression = Compression::none;
  bool overwrite = false;
};

/// All that decides a pass from a corpus to a dataset.
struct PassOptions {
  CorpusOptions corpus;
  ModelOptions model;
  OutputOptions output;
  std::optional<uint64_t> memory_limit;
  /// For the job's identity.
  /// For a pass that reads every file.
  bool keeps_small_files = false;
  RecordedOptions recorded;
};

/// The rows of input, tokenizer, document and this module, joined.
OptionTable pass_option_table();
/// Throws UsageError.
PassOptions read_pass_options(OptionValues& values);

/// --memory-limit, which most commands have.
Option memory_limit_option();
std::optional<uint64_t> read_memory_limit(const OptionValues& values);

}  // namespace tokenmill
