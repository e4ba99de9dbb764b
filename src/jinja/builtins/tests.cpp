// What may follow "is".

#include "jinja/builtins/builtins.hpp"
#include "jinja/runtime/operators.hpp"
#include "jinja/runtime/printing.hpp"

namespace tokenmill::jinja {
namespace {

template <Type... types>
Value test_type(Runtime& /*runtime*/, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return Value::of_bool((self.is(types) || ...));
}

Value test_defined(Runtime& /*runtime*/, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return Value::of_bool(!self.is(Type::undefined));
}

template <bool truth>
Value test_truth(Runtime& /*runtime*/, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return Value::of_bool(self.is(Type::boolean) && self.is_true() == truth);
}

template <Operator op>
Value test_relation(Runtime& runtime, Value self, const Arguments& arguments) {
  return Value::of_bool(compare(runtime, op, self, arguments.only()));
}

Value has_remainder(Runtime& runtime, Value number, Value divisor, int64_t wanted) {
  const Value remainder = calculate(runtime, Operator::modulo, number, divisor);
  return Value::of_bool(is_equal(runtime, remainder, Value::of_integer(wanted)));
}

template <int64_t remainder>
Value test_parity(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return has_remainder(runtime, self, Value::of_integer(2), remainder);
}

Value test_divisibleby(Runtime& runtime, Value self, const Arguments& arguments) {
  return has_remainder(runtime, self, arguments.bind({"num"}, 1)[0], 0);
}

template <bool is_upper>
Value test_case(Runtime& runtime, Value self, const Arguments& arguments) {
  return find_methods(is_upper ? "isupper" : "islower")
      ->of_string(runtime, to_string(runtime, self), arguments);
}

Value test_sameas(Runtime& /*runtime*/, Value self, const Arguments& arguments) {
  const Value other = arguments.bind({"other"}, 1)[0];
  if (self.type != other.type || self.is(Type::undefined)) return Value::of_bool(false);
  if (self.is_integer()) return Value::of_bool(self.integer == other.integer);
  if (self.is(Type::real)) return Value::of_bool(self.real == other.real);
  return Value::of_bool(self.pointer == other.pointer && self.size == other.size);
}

Value test_escaped(Runtime& /*runtime*/, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return Value::of_bool(self.is_string() && self.is_marked);
}

template <Function (*find)(std::string_view)>
Value test_known(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  runtime.step(16);
  return Value::of_bool(self.is_string() && find(self.text()) != nullptr);
}

constexpr auto kTests = std::to_array<Builtin>({
    {"equalto", test_relation<Operator::equal>},
    {"defined", test_defined},
    {"undefined", test_type<Type::undefined>},
    {"none", test_type<Type::none>},
    {"boolean", test_type<Type::boolean>},
    {"integer", test_type<Type::integer, Type::big_integer>},
    {"float", test_type<Type::real>},
    {"number", test_type<Type::boolean, Type::integer, Type::real, Type::big_integer>},
    {"string", test_type<Type::string>},
    {"mapping", test_type<Type::dict>},
    {"sequence",
     test_type<Type::undefined, Type::string, Type::list, Type::tuple, Type::range, Type::dict>},
    {"iterable",
     test_type<Type::undefined, Type::string, Type::list, Type::tuple, Type::range, Type::dict_keys,
               Type::dict_values, Type::dict_items, Type::dict, Type::generator, Type::loop>},
    {"callable", test_type<Type::undefined, Type::loop, Type::macro, Type::function>},
    {"true", test_truth<true>},
    {"false", test_truth<false>},
    {"==", test_relation<Operator::equal>},
    {"eq", test_relation<Operator::equal>},
    {"!=", test_relation<Operator::not_equal>},
    {"ne", test_relation<Operator::not_equal>},
    {"<", test_relation<Operator::less>},
    {"lt", test_relation<Operator::less>},
    {"lessthan", test_relation<Operator::less>},
    {"<=", test_relation<Operator::less_or_equal>},
    {"le", test_relation<Operator::less_or_equal>},
    {">", test_relation<Operator::greater>},
    {"gt", test_relation<Operator::greater>},
    {"greaterthan", test_relation<Operator::greater>},
    {">=", test_relation<Operator::greater_or_equal>},
    {"ge", test_relation<Operator::greater_or_equal>},
    {"in", test_relation<Operator::in>},
    {"even", test_parity<0>},
    {"odd", test_parity<1>},
    {"divisibleby", test_divisibleby},
    {"lower", test_case<false>},
    {"upper", test_case<true>},
    {"sameas", test_sameas},
    {"escaped", test_escaped},
    {"filter", test_known<find_filter>},
    {"test", test_known<find_test>},
});

}  // namespace

std::span<const Builtin> all_tests() { return kTests; }

}  // namespace tokenmill::jinja
