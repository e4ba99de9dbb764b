#pragma once

// What a user should know about a list of inputs before the job starts. These take the list after
// it has been probed, and before `lay_out` has removed the ignored files.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "input/input_list.hpp"
#include "input/read_options.hpp"

namespace tokenmill {

/// The size of the ignored files by extension, which is "" for a name with none. Only the largest
/// 20 are listed, and the others are summed under "other".
std::map<std::string, uint64_t> ignored_bytes(const InputList& inputs);

/// Messages about ignored files, files that are read twice, held-out files, and options that apply
/// to no input. Throws if every input is ignored.
std::vector<std::string> notes_on_inputs(const InputList& inputs, const ReadOptions& options);

}  // namespace tokenmill
