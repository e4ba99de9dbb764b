#pragma once

// Looks into the inputs beforehand, so that a job fails at its start and not hours in.

#include <cstdint>
#include <optional>
#include <string>

#include "input/input_list.hpp"
#include "input/read_options.hpp"
#include "input/window.hpp"

namespace tokenmill {

/// Sets the shapes of inputs `first` to `last`, and returns a warning about the first that looks
/// misread. Throws for one that cannot be read. `memory` is a reader's share.
std::optional<std::string> probe_inputs(InputList& inputs, uint64_t first, uint64_t last,
                                        const ReadOptions& options, uint64_t memory);

/// Adds what opening an input reads: its head, and if it is named as Parquet, its footer.
void expect_ends(const InputList& inputs, uint64_t input, std::vector<InputRange>& ranges);

}  // namespace tokenmill
