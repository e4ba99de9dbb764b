#pragma once

// Tells whether two hosts see the same corpus, wherever each has it.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "input/input_list.hpp"
#include "input/read_hash_log.hpp"

namespace tokenmill {

/// The first difference in names or sizes, as what the holder of `own` does: "lacks a.txt".
std::optional<std::string> difference_between(const InputList& own, const InputList& other);

/// Byte ranges from all over the files, 16 MiB in total: the whole of a small corpus.
std::vector<Extent> spot_checks(const InputList& inputs);

}  // namespace tokenmill
