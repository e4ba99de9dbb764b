#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/report.hpp"

namespace tokenmill {

/// One warning for each way in which the dataset may not be what its user meant.
std::vector<std::string> warnings_about(const Report& report);

/// Names the selection option that has dropped the most records. One of them must have dropped any.
std::string advice_on_selection(const Tally& tally);

/// Set if --where, --filter and --min-length have dropped nearly all the records that they saw.
std::optional<std::string> warning_about_selection(const Tally& tally);

}  // namespace tokenmill
