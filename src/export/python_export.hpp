#pragma once

#include <span>
#include <string>

#include "report/console.hpp"

namespace tokenmill {

/// Runs `python -m tokenmill export` with these arguments, for a format that the Python package
/// writes. Its messages go to `console`, and its standard output is returned.
std::string export_with_python(std::span<const std::string> arguments, Console& console);

}  // namespace tokenmill
