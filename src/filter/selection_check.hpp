#pragma once

#include <cstdint>

#include "filter/selection_options.hpp"
#include "input/input_list.hpp"
#include "input/read_options.hpp"

namespace tokenmill {

/// Throws if a field of --where or --keep-field is in none of the records tried, or if a condition
/// fits the type of none. Those are the first 1,000 records, and the first 100 of up to 32 more
/// files. It stops as soon as all is well, which is usually at the first record. `memory` is a
/// reader's share.
void check_selection(const InputList& inputs, const ReadOptions& reading,
                     const SelectionOptions& selection, uint64_t memory);

}  // namespace tokenmill
