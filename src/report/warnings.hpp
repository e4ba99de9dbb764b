#pragma once

#include <string>
#include <vector>

#include "report/report.hpp"

namespace tokenmill {

/// One warning for each way in which the dataset may not be what its user meant.
std::vector<std::string> warnings_about(const Report& report);

}  // namespace tokenmill
