#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "export/export_job.hpp"

namespace tokenmill {

/// Warns of a split that will not last, or that leaks. For the leader.
void warn_of_split(const ExportJob& job);

/// Warns of a mix that whole documents cannot bring within 1% of what was asked. For the leader.
void warn_of_inexact_mix(const ExportJob& job);

/// Warns of documents that a trainer would join to the next. For the leader.
void warn_of_missing_eos(const ExportJob& job);

/// What was written to `place`, with a table of the sources of a mix.
std::string describe_export(const ExportJob& job, const std::string& place);
nlohmann::ordered_json export_totals(const ExportJob& job);

}  // namespace tokenmill
