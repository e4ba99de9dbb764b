// The cards of report.html that show what was left out. Each is empty if it has nothing to show.

#pragma once

#include "report/html.hpp"
#include "report/report.hpp"

namespace tokenmill {

/// From the records read to the documents kept, a row for each reason.
Html funnel_card(const Index& index, const Report& report);

/// The loss by source, the largest clusters and the benchmarks.
Html curation_cards(const Report& report);

}  // namespace tokenmill
