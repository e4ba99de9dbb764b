// The methods of Python's list, tuple and dict.

#include <algorithm>

#include "jinja/builtins/builtins.hpp"
#include "jinja/runtime/collections.hpp"
#include "jinja/runtime/operators.hpp"

namespace tokenmill::jinja {
namespace {

// Nothing can change a list or dict, so a copy may be the same.
Value same_collection(Runtime& /*runtime*/, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return self;
}

Value list_count(Runtime& runtime, Value self, const Arguments& arguments) {
  const Value wanted = arguments.only();
  return Value::of_integer(std::ranges::count_if(
      self.items(), [&](Value item) { return is_equal(runtime, item, wanted); }));
}

Value list_index(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [wanted, start, stop] = arguments.bind({"value", "start", "stop"}, 1);
  for (const Value& item : slice(runtime, self, start, stop, {}).items()) {
    if (is_equal(runtime, item, wanted)) return Value::of_integer(&item - self.items().data());
  }
  throw RenderError("index() does not find its item");
}

Value dict_get(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [key, fallback] = arguments.bind({"key", "default"}, 1);
  if (const Member* const member = find_member(runtime, self.members(), key)) return member->value;
  return fallback.is_given() ? fallback : Value::none();
}

template <Type view>
Value dict_view(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return view_of(runtime, self, view);
}

constexpr auto kListMethods = std::to_array<Builtin>({
    {"copy", same_collection},
    {"count", list_count},
    {"index", list_index},
    {"append", forbidden_method},
    {"clear", forbidden_method},
    {"extend", forbidden_method},
    {"insert", forbidden_method},
    {"pop", forbidden_method},
    {"remove", forbidden_method},
    {"reverse", forbidden_method},
    {"sort", forbidden_method},
});

constexpr auto kDictMethods = std::to_array<Builtin>({
    {"copy", same_collection},
    {"get", dict_get},
    {"items", dict_view<Type::dict_items>},
    {"keys", dict_view<Type::dict_keys>},
    {"values", dict_view<Type::dict_values>},
    {"clear", forbidden_method},
    {"pop", forbidden_method},
    {"popitem", forbidden_method},
    {"setdefault", forbidden_method},
    {"update", forbidden_method},
});

}  // namespace

Value forbidden_method(Runtime& /*runtime*/, Value self, const Arguments& /*arguments*/) {
  throw RenderError("it tries to change a {}, which transformers forbids too", type_name(self));
}

std::span<const Builtin> list_methods() { return kListMethods; }
std::span<const Builtin> dict_methods() { return kDictMethods; }

}  // namespace tokenmill::jinja
