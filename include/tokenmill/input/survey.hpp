#pragma once

// Looks into the inputs beforehand, so that a job fails at its start and not hours in.

#include <cstdint>
#include <optional>
#include <string>

#include "tokenmill/input/input_list.hpp"
#include "tokenmill/input/read_options.hpp"

namespace tokenmill {

struct Survey {
  uint64_t jsonl_files = 0;
  /// The number of inputs if there is none.
  uint64_t first_jsonl = 0;
  /// About the first file that looks misread.
  std::optional<std::string> warning;
};

/// Tells the formats of inputs `first` to `last`. Throws for one that cannot be read.
Survey survey_formats(const InputList& inputs, uint64_t first, uint64_t last,
                      const ReadOptions& options);

/// Throws if the first JSON records all lack the field: skipping them is no cure for that.
void check_field(const InputList& inputs, uint64_t first_jsonl, const ReadOptions& options,
                 uint64_t memory);

}  // namespace tokenmill
