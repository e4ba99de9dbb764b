#pragma once

#include <cstdint>
#include <string>

#include "input/field_value.hpp"

namespace tokenmill {

/// Appends what Python's json.dumps(value, ensure_ascii=False, indent=indent or None) gives. Throws
/// MemoryShortage if `out` would grow past `max_bytes`, and BadRecord for a value that JSON cannot
/// hold.
void dump_as_python(const FieldValue& value, unsigned indent, uint64_t max_bytes, std::string& out);

}  // namespace tokenmill
