#pragma once

// Values as text. Quotes, brackets and commas have the origin of the value that they belong to.

#include "jinja/runtime/runtime.hpp"

namespace tokenmill::jinja {

/// Appends Python's str(value) to the output.
void print(Runtime& runtime, Value value);

/// Python's str(value). A string that is marked safe stays so.
Value to_string(Runtime& runtime, Value value);

Value to_repr(Runtime& runtime, Value value);

/// The arguments of Python's json.dumps.
struct JsonStyle {
  bool is_ascii = false;
  bool sorts_keys = false;
  /// A string, or missing for one line.
  Value indent;
  Value comma = Value::of_text(", ");
  Value colon = Value::of_text(": ");
};

Value to_json(Runtime& runtime, Value value, const JsonStyle& style);

}  // namespace tokenmill::jinja
