#pragma once

#include <optional>

#include "curate/curate_options.hpp"
#include "pipeline/context.hpp"
#include "report/summary.hpp"

namespace tokenmill {

/// Writes a dataset without the duplicates and contaminated documents of another. All ranks call
/// it, and the leader gets the summary.
std::optional<DatasetSummary> curate(const Context& context, const CurateOptions& options);

}  // namespace tokenmill
