#pragma once

#include <cstdint>
#include <optional>

#include "pipeline/convert_parts.hpp"
#include "report/summary.hpp"

namespace tokenmill {

/// Gathers what the ranks committed, and writes the report and then the index. All ranks call it,
/// and the leader gets the summary.
std::optional<DatasetSummary> finish(const Context& context, const Pass& pass,
                                     const JobIdentity& identity, const Output& output,
                                     uint64_t parts_reused, RankStats stats, Committed& committed);

}  // namespace tokenmill
