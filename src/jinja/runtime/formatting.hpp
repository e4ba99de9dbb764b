#pragma once

#include "jinja/runtime/runtime.hpp"

namespace tokenmill::jinja {

/// Python's `pattern % values`.
Value format_percent(Runtime& runtime, Value pattern, Value values);

/// Python's `pattern.format(...)`, without fields inside a format specification.
Value format_braces(Runtime& runtime, Value pattern, const Arguments& arguments);

}  // namespace tokenmill::jinja
