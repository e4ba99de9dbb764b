#pragma once

#include <optional>

#include "core/drop.hpp"
#include "filter/quality/scratch.hpp"
#include "filter/quality/thresholds.hpp"

// Each gives the reason of its first rule that the text fails. Given the same tokens, that is what
// datatrove 0.10's filter of the same name gives.

namespace tokenmill {

std::optional<Drop> gopher_repetition(FilterScratch& page, const QualityRules& rules);
std::optional<Drop> gopher_quality(FilterScratch& page, const QualityRules& rules);
std::optional<Drop> fineweb_quality(FilterScratch& page, const QualityRules& rules);

}  // namespace tokenmill
