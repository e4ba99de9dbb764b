#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "input/input_list.hpp"
#include "input/read_options.hpp"

namespace tokenmill {

/// Throws if the first 1,000 JSON records all lack the field: its name is then probably wrong, and
/// skipping them would not help. The message suggests another --field only after trying it on
/// those records. `memory` is a reader's share.
void check_field(const InputList& inputs, const ReadOptions& options, uint64_t memory);

/// What `explain_wrapper` says of the record at `position`, if that is the only one of a JSON file.
std::optional<std::string> explain_wrapper_at(const InputList& inputs, const ReadOptions& options,
                                              uint64_t memory, Position position);

}  // namespace tokenmill
