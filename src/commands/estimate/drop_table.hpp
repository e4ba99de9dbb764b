#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "pipeline/corpus_sample.hpp"

// What each rule would drop, with examples. A record counts under the first rule that drops it.

namespace tokenmill {

nlohmann::ordered_json drops_json(const CorpusSample& sample);

/// A section of the text, which is empty unless a selection option has dropped a record.
std::string describe_drops(const CorpusSample& sample);

}  // namespace tokenmill
