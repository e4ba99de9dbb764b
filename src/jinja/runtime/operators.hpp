#pragma once

// Python's operators. Integers have 64 bits, and an overflow is refused.

#include "jinja/runtime/runtime.hpp"

namespace tokenmill::jinja {

enum class Operator : uint8_t {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  equal,
  not_equal,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  in,
  not_in,
};

/// For the operators up to `power`.
Value calculate(Runtime& runtime, Operator op, Value left, Value right);

/// For the operators from `equal` on.
bool compare(Runtime& runtime, Operator op, Value left, Value right);

bool is_equal(Runtime& runtime, Value left, Value right);

}  // namespace tokenmill::jinja
