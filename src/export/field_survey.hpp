#pragma once

#include <cstdint>
#include <vector>

#include "core/kept_value.hpp"
#include "export/export_sources.hpp"

namespace tokenmill {

/// What the kept fields of all sources hold.
struct FieldSurvey {
  /// For each field, one type that holds all its values without loss. `json` holds any.
  std::vector<KeptValue::Type> types;
  /// The text of one document's values: the most, and the mean, rounded up.
  uint64_t most_bytes = 0;
  uint64_t mean_bytes = 0;
};

/// All ranks call it.
FieldSurvey survey_fields(const World& world, const ExportSources& sources);

}  // namespace tokenmill
