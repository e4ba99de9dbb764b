#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "pipeline/corpus_sample.hpp"

namespace tokenmill {

/// Adds `length_buckets` and `sources`, as report.json has them.
void add_breakdown(const CorpusSample& sample, nlohmann::ordered_json& json);

/// The same as tables.
std::string describe_breakdown(const CorpusSample& sample);

}  // namespace tokenmill
