#pragma once

#include "cluster/group.hpp"
#include "dataset/layout.hpp"
#include "dataset/record_notes.hpp"
#include "input/input_list.hpp"

namespace tokenmill {

/// All ranks call it. Afterwards the leader's `notes` are those of the whole job.
void gather_notes(const Group& ranks, RecordNotes& notes);

/// Commits dropped.jsonl, with a line for each record in `notes`, if there are any.
void write_dropped_list(const Layout& layout, const InputList& inputs, const RecordNotes& notes);

}  // namespace tokenmill
