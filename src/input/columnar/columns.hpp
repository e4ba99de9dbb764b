#pragma once

// Finds the columns of a schema that the options name.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/columnar/arrow_plugin.hpp"
#include "input/read_options.hpp"

namespace tokenmill {

/// The scalar for each field of `pattern`. Unset if a field lies inside a map or a JSON value,
/// where only the whole row can tell. Throws std::invalid_argument for a field that is not there or
/// has no text.
std::optional<std::vector<ColumnSteps>> find_scalars(const Column& schema,
                                                     const TextPattern& pattern);

/// Which top columns the paths lead into. Throws std::invalid_argument if there is none.
std::vector<ColumnUse> find_top_columns(const Column& schema, std::span<const std::string> paths);

}  // namespace tokenmill
