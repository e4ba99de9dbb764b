#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "report/length_figures.hpp"
#include "report/report.hpp"

namespace tokenmill {

/// A complete dataset, as a command returns it.
struct DatasetSummary {
  Layout layout;
  Index index;
  std::optional<Report> report;
};

/// What a person reads at the end of `convert`, and from `inspect`.
std::string summarize(const Layout& layout, const Index& index,
                      const std::optional<Report>& report);

/// A bar for each doubling of length.
std::string draw_histogram(std::span<const LengthBucket> bars,
                           std::string_view title = "Length in tokens");

}  // namespace tokenmill
