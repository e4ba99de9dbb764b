#pragma once

// What a template can call, by name.

#include <span>
#include <string_view>

#include "jinja/runtime/runtime.hpp"

namespace tokenmill::jinja {

/// These return null for a name that is not implemented.
Function find_filter(std::string_view name);
Function find_test(std::string_view name);

[[noreturn]] void throw_not_implemented(std::string_view kind, std::string_view name);

/// The global function of that name, or undefined.
Value find_global(std::string_view name);

/// The methods that have one name. Null where a type has none.
struct Methods {
  Function of_string = nullptr;
  Function of_list = nullptr;
  Function of_dict = nullptr;

  [[nodiscard]] Function of(Value object) const {
    if (object.is(Type::dict)) return of_dict;
    if (object.is_string()) return of_string;
    return object.is_indexed() ? of_list : nullptr;
  }
};

/// Null if no type has a method of that name.
const Methods* find_methods(std::string_view name);

/// Jinja's `object.name`, which tries a method before a key. `methods` is find_methods(name).
Value get_attribute(Runtime& runtime, Value object, Value name, const Methods* methods);

/// Jinja's `object[key]`, which tries the key first.
Value get_item(Runtime& runtime, Value object, Value key);

/// Stands for the methods that change a list or dict, which transformers' sandbox forbids.
Value forbidden_method(Runtime& runtime, Value self, const Arguments& arguments);

// The tables, each in its own file.
std::span<const Builtin> string_methods();
std::span<const Builtin> list_methods();
std::span<const Builtin> dict_methods();
std::span<const Builtin> text_filters();
std::span<const Builtin> number_filters();
std::span<const Builtin> sequence_filters();
std::span<const Builtin> all_tests();

}  // namespace tokenmill::jinja
