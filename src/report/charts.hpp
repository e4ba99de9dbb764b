#pragma once

// Inline SVG. Places across a chart are percentages, so it fits any width and its text keeps its
// size.

#include <span>

#include "dataset/histogram.hpp"
#include "report/html.hpp"

namespace tokenmill {

/// Documents by length, on a logarithmic axis. There must be a document.
Html length_chart(const Histogram& histogram);

/// When each rank ended. Of many, neighbours share a column, which shows their first and last end.
Html rank_chart(std::span<const double> seconds);

}  // namespace tokenmill
