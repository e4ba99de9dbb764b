#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "input/glob.hpp"
#include "input/input_list.hpp"
#include "storage/remote/hub.hpp"

namespace tokenmill {

/// What a listing is told beside its arguments, and what it finds out beside the files.
struct Listing {
  FileSelection selection = {};
  /// The datasets on the hub that are not in it yet are added.
  HubCommits commits = {};
  /// Leaves the plain files in folders with InputList::kUnknownSize.
  bool leaves_stamps = false;
  /// Messages about what the selection has left out.
  std::vector<std::string> notes = {};
};

/// Expands files, folders, globs, URLs and @lists, in the order given. Folders and globs are sorted
/// by the bytes of their paths; in a folder, hidden files are passed over. Nothing is taken from
/// `output`. Throws MemoryShortage if listing would take more than `memory`.
InputList list_inputs(std::span<const std::string> arguments, const fs::path& output,
                      uint64_t memory, Listing& listing);

InputList list_inputs(std::span<const std::string> arguments, const fs::path& output,
                      uint64_t memory);

}  // namespace tokenmill
