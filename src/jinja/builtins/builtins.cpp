#include "jinja/builtins/builtins.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/utf8.hpp"
#include "jinja/runtime/collections.hpp"

namespace tokenmill::jinja {
namespace {

Function find_in(std::span<const Builtin> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Builtin::name);
  return found != table.end() ? found->function : nullptr;
}

Value bound_method(Runtime& runtime, Function method, Value object, Value name) {
  if (method == nullptr || method == forbidden_method) return Value::undefined(name.text());
  return bind_function(runtime, method, object);
}

}  // namespace

Function find_filter(std::string_view name) {
  for (const auto table : {text_filters(), sequence_filters(), number_filters()}) {
    if (const Function found = find_in(table, name)) return found;
  }
  return nullptr;
}

Function find_test(std::string_view name) { return find_in(all_tests(), name); }

void throw_not_implemented(std::string_view kind, std::string_view name) {
  throw RenderError("the {} \"{}\" is not implemented", kind, printable(name.substr(0, 60)));
}

const Methods* find_methods(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, Methods> all;
    for (const Builtin& method : string_methods()) all[method.name].of_string = method.function;
    for (const Builtin& method : list_methods()) all[method.name].of_list = method.function;
    for (const Builtin& method : dict_methods()) all[method.name].of_dict = method.function;
    return all;
  }();
  const auto found = by_name.find(name.substr(0, 32));
  return found != by_name.end() ? &found->second : nullptr;
}

Value get_attribute(Runtime& runtime, Value object, Value name, const Methods* methods) {
  if (const Function method = methods != nullptr ? methods->of(object) : nullptr) {
    return bound_method(runtime, method, object, name);
  }
  const Member* member = nullptr;
  if (object.is(Type::dict)) {
    member = find_named(runtime, object.members(), name.text());
  } else if (object.is(Type::name_space)) {
    member = find_named(runtime, object.state<Namespace>().all(), name.text());
  } else if (object.is(Type::undefined)) {
    throw_wrong_type(object, "");
  } else if (object.is(Type::tuple) && object.is_marked) {
    if (name.text() == "grouper") return object.items().front();
    if (name.text() == "list") return object.items().back();
  }
  return member != nullptr ? member->value : Value::undefined(name.text());
}

Value get_item(Runtime& runtime, Value object, Value key) {
  if (const Value item = find_item(runtime, object, key); item.is_given()) return item;
  if (!key.is_string()) return Value::undefined();
  return get_attribute(runtime, object, key, find_methods(key.text()));
}

}  // namespace tokenmill::jinja
