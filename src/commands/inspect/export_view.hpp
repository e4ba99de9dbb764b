#pragma once

#include <string>

#include "commands/inspect.hpp"

namespace tokenmill {

/// An export's summary, or the documents behind some of its sequences.
std::string inspect_export(const fs::path& manifest, const InspectOptions& options);

}  // namespace tokenmill
