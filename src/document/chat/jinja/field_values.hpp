#pragma once

#include "input/field_value.hpp"
#include "jinja/runtime/memory.hpp"

namespace tokenmill {

/// The value that Python's json module would give a template, with one origin throughout. Its
/// strings are views of `field`.
jinja::Value to_jinja(const FieldValue& field, jinja::Origin origin, jinja::Arena& arena);

}  // namespace tokenmill
