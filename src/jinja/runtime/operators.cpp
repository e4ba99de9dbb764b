#include "jinja/runtime/operators.hpp"

#include <algorithm>
#include <cmath>
#include <compare>

#include "jinja/runtime/collections.hpp"
#include "jinja/runtime/formatting.hpp"
#include "jinja/runtime/strings.hpp"

namespace tokenmill::jinja {
namespace {

[[noreturn]] void throw_wrong_operands(Operator op, Value left, Value right) {
  constexpr auto kSigns = std::to_array<std::string_view>(
      {"+", "-", "*", "/", "//", "%", "**", "==", "!=", "<", "<=", ">", ">=", "in", "not in"});
  for (const Value operand : {left, right}) {
    if (operand.is(Type::undefined)) throw_wrong_type(operand, "");
  }
  throw RenderError("\"{}\" does not take {} and {}", kSigns.at(static_cast<size_t>(op)),
                    type_name(left), type_name(right));
}

int64_t calculate_integers(Operator op, int64_t a, int64_t b) {
  int64_t result = 1;
  bool overflows = false;
  if (op == Operator::add) {
    overflows = __builtin_add_overflow(a, b, &result);
  } else if (op == Operator::subtract) {
    overflows = __builtin_sub_overflow(a, b, &result);
  } else if (op == Operator::multiply) {
    overflows = __builtin_mul_overflow(a, b, &result);
  } else if (op == Operator::power) {
    // Past 64 factors, only the parity matters to a base that does not overflow.
    for (int64_t left = std::min(b, 64 + b % 2); left > 0 && !overflows; --left) {
      overflows = __builtin_mul_overflow(result, a, &result);
    }
  } else if (a == INT64_MIN && b == -1) {
    overflows = true;
  } else {
    const bool rounds_down = a % b != 0 && (a < 0) != (b < 0);
    result = op == Operator::modulo ? a % b + (rounds_down ? b : 0) : a / b - (rounds_down ? 1 : 0);
  }
  if (overflows) throw RenderError("integers beyond 64 bits are not implemented");
  return result;
}

double calculate_reals(Operator op, double a, double b) {
  if (op == Operator::add) return a + b;
  if (op == Operator::subtract) return a - b;
  if (op == Operator::multiply) return a * b;
  if (op == Operator::divide) return a / b;
  if (op == Operator::power) {
    const double power = std::pow(a, b);
    if (std::isfinite(power) || !std::isfinite(a) || !std::isfinite(b)) return power;
    throw RenderError("{} ** {} is no finite real number", a, b);
  }
  double rest = std::fmod(a, b);
  if (rest != 0 && (rest < 0) != (b < 0)) rest += b;
  if (op == Operator::modulo) return rest == 0 ? std::copysign(0.0, b) : rest;
  return std::copysign(std::round((a - rest) / b), a / b);
}

Value calculate_numbers(Operator op, Value left, Value right) {
  if (left.is(Type::big_integer) || right.is(Type::big_integer)) {
    throw RenderError("integers beyond 64 bits are not implemented");
  }
  if (op >= Operator::divide && op <= Operator::modulo && !right.is_true()) {
    throw RenderError("it divides by zero");
  }
  const Origin origin = left.origin != kFromTemplate ? left.origin : right.origin;
  if (left.is_integer() && right.is_integer() && op != Operator::divide &&
      (op != Operator::power || right.integer >= 0)) {
    return Value::of_integer(calculate_integers(op, left.integer, right.integer), origin);
  }
  return Value::of_real(calculate_reals(op, real_of(left), real_of(right)), origin);
}

bool is_list_or_tuple(Value value) { return value.is(Type::list) || value.is(Type::tuple); }

Value add_sequences(Runtime& runtime, Value left, Value right) {
  if (left.is_string()) {
    const bool is_safe = left.is_marked || right.is_marked;
    const TextStack::Mark mark = runtime.out.mark();
    for (const Value part : {left, right})
      runtime.out.append(is_safe ? escape(runtime, part) : part);
    return runtime.out.take(mark).marked(is_safe);
  }
  const std::span<Value> both = runtime.arena.allocate<Value>(size_t{left.size} + right.size);
  std::ranges::copy(right.items(), std::ranges::copy(left.items(), both.begin()).out);
  return Value::of_items(both, left.type);
}

Value repeat(Runtime& runtime, Value sequence, int64_t times) {
  const size_t count = sequence.size == 0 ? 0 : std::clamp<int64_t>(times, 0, UINT32_MAX);
  runtime.step(count);
  if (sequence.is_string()) {
    const TextStack::Mark mark = runtime.out.mark();
    for (size_t i = 0; i < count; ++i) runtime.out.append(sequence);
    return runtime.out.take(mark).marked(sequence.is_marked);
  }
  const std::span<Value> all = runtime.arena.allocate<Value>(count * sequence.size);
  for (auto next = all.begin(); next != all.end();) {
    next = std::ranges::copy(sequence.items(), next).out;
  }
  return Value::of_items(all, sequence.type);
}

std::partial_ordering order_of(Runtime& runtime, Operator op, Value left, Value right) {
  if (left.is_integer() && right.is_integer()) return left.integer <=> right.integer;
  if (left.is_number() && right.is_number()) return real_of(left) <=> real_of(right);
  if (left.type != right.type || (!left.is_string() && !is_list_or_tuple(left))) {
    throw_wrong_operands(op, left, right);
  }
  const size_t shared = std::min(left.size, right.size);
  runtime.step_over(shared);
  if (left.is_string()) return left.text() <=> right.text();
  const Runtime::Nesting nesting(runtime);
  for (size_t i = 0; i < shared; ++i) {
    if (!is_equal(runtime, left.items()[i], right.items()[i])) {
      return order_of(runtime, op, left.items()[i], right.items()[i]);
    }
  }
  return left.size <=> right.size;
}

bool contains(Runtime& runtime, Value whole, Value part) {
  if (whole.is_string()) {
    if (!part.is_string()) throw_wrong_operands(Operator::in, part, whole);
    return find_text(runtime, whole.text(), part.text()) != std::string_view::npos;
  }
  if (whole.is(Type::dict)) return find_member(runtime, whole.members(), part) != nullptr;
  const std::span<const Value> items = iterate(runtime, whole);
  const auto found =
      std::ranges::find_if(items, [&](Value item) { return is_equal(runtime, item, part); });
  if (found == items.end()) return false;
  if (whole.is(Type::generator)) whole.state<Generator>().rest = {found + 1, items.end()};
  return true;
}

bool has_equal_content(Runtime& runtime, Value left, Value right) {
  const Runtime::Nesting nesting(runtime);
  if (left.is(Type::dict)) {
    return std::ranges::all_of(left.members(), [&](const Member& member) {
      const Member* const other = find_member(runtime, right.members(), member.key);
      return other != nullptr && is_equal(runtime, member.value, other->value);
    });
  }
  if (left.is_indexed()) {
    return std::ranges::equal(left.items(), right.items(),
                              [&](Value a, Value b) { return is_equal(runtime, a, b); });
  }
  return std::ranges::all_of(left.items(),
                             [&](Value item) { return contains(runtime, right, item); });
}

}  // namespace

Value calculate(Runtime& runtime, Operator op, Value left, Value right) {
  if (left.is_number() && right.is_number()) return calculate_numbers(op, left, right);
  const auto is_sequence = [](Value value) { return value.is_string() || is_list_or_tuple(value); };
  if (op == Operator::add && left.type == right.type && is_sequence(left)) {
    return add_sequences(runtime, left, right);
  }
  if (op == Operator::multiply) {
    if (is_sequence(left) && right.is_integer()) return repeat(runtime, left, right.integer);
    if (is_sequence(right) && left.is_integer()) return repeat(runtime, right, left.integer);
  }
  if (op == Operator::modulo && left.is_string()) return format_percent(runtime, left, right);
  throw_wrong_operands(op, left, right);
}

bool is_equal(Runtime& runtime, Value left, Value right) {
  runtime.step();
  if (left.type == right.type && (left.is_string() || left.is(Type::big_integer))) {
    if (left.size != right.size) return false;
    runtime.step_over(left.size);
    return left.text() == right.text();
  }
  if (left.is_number() && right.is_number()) {
    return std::is_eq(order_of(runtime, Operator::equal, left, right));
  }
  if (left.type != right.type) return false;
  if (left.type <= Type::none) return true;
  if (left.type > Type::dict || left.is(Type::dict_values)) return left.pointer == right.pointer;
  return left.size == right.size && has_equal_content(runtime, left, right);
}

bool compare(Runtime& runtime, Operator op, Value left, Value right) {
  if (op <= Operator::not_equal) return is_equal(runtime, left, right) == (op == Operator::equal);
  if (op >= Operator::in) return contains(runtime, right, left) == (op == Operator::in);
  const std::partial_ordering order = order_of(runtime, op, left, right);
  if (op == Operator::less) return std::is_lt(order);
  if (op == Operator::less_or_equal) return std::is_lteq(order);
  return op == Operator::greater ? std::is_gt(order) : std::is_gteq(order);
}

}  // namespace tokenmill::jinja
