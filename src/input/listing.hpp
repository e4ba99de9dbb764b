#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "input/input_list.hpp"

namespace tokenmill {

/// Expands files, folders, globs and @lists, in the order given. Folders and globs are sorted by
/// the bytes of their paths; in a folder, hidden files are passed over. Nothing is taken from
/// `output`. Throws MemoryShortage if listing would take more than `memory`.
InputList list_inputs(std::span<const std::string> arguments, const fs::path& output,
                      uint64_t memory);

}  // namespace tokenmill
