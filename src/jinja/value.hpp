#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "jinja/origin.hpp"

namespace tokenmill::jinja {

/// Python's types, as far as a template can meet them. The order is used by the tests in Value.
enum class Type : uint8_t {
  /// An argument that was not given. A template never sees it.
  missing,
  undefined,
  none,
  boolean,
  integer,
  real,
  /// An integer of the data beyond 64 bits, held as its digits. It has no arithmetic.
  big_integer,
  string,
  list,
  tuple,
  range,
  dict_keys,
  dict_values,
  dict_items,
  dict,
  generator,
  name_space,
  loop,
  macro,
  function,
};

struct Member;

/// Two words that own nothing. What they point to lies in the render's arena, the template or the
/// caller's data.
///
/// A string has one origin, or else `has_runs`: then `origin` counts its runs, which lie just
/// before its bytes.
struct Value {
  constexpr Value() : pointer(nullptr) {}

  union {
    const void* pointer;
    int64_t integer;
    double real;
  };
  /// In bytes, items or members.
  uint32_t size = 0;
  Type type : 5 = Type::missing;
  /// Of a string: jinja2's Markup, which escapes what is added to it. Of a tuple: it is a group.
  bool is_marked : 1 = false;
  bool has_runs : 1 = false;
  /// Of a dict's key: the template has looked at its value.
  bool was_read : 1 = false;
  Origin origin : 24 = kFromTemplate;

  static Value of(Type kind, const void* data, size_t count = 0, Origin from = kFromTemplate) {
    Value value;
    value.pointer = data;
    value.size = static_cast<uint32_t>(count);
    value.type = kind;
    value.origin = from & 0xFFFFFFU;
    return value;
  }
  /// `name` is for the message, if the value is used.
  static Value undefined(std::string_view name = {}) {
    return of(Type::undefined, name.data(), name.size());
  }
  static Value none(Origin from = kFromTemplate) { return of(Type::none, nullptr, 0, from); }
  static Value of_bool(bool truth, Origin from = kFromTemplate) {
    Value value = of(Type::boolean, nullptr, 0, from);
    value.integer = truth ? 1 : 0;
    return value;
  }
  static Value of_integer(int64_t number, Origin from = kFromTemplate) {
    Value value = of(Type::integer, nullptr, 0, from);
    value.integer = number;
    return value;
  }
  static Value of_count(size_t count) { return of_integer(static_cast<int64_t>(count)); }
  static Value of_real(double number, Origin from = kFromTemplate) {
    Value value = of(Type::real, nullptr, 0, from);
    value.real = number;
    return value;
  }
  /// `text` must be valid UTF-8, and outlive the value.
  static Value of_text(std::string_view text, Origin from = kFromTemplate) {
    return of(Type::string, text.data(), text.size(), from);
  }
  static Value of_items(std::span<const Value> items, Type kind = Type::list,
                        Origin from = kFromTemplate) {
    return of(kind, items.data(), items.size(), from);
  }

  [[nodiscard]] bool is(Type kind) const { return type == kind; }
  [[nodiscard]] bool is_given() const { return type != Type::missing; }
  /// An optional argument that is neither left out nor None.
  [[nodiscard]] bool is_set() const { return type != Type::missing && type != Type::none; }
  /// As in Python, a boolean is an integer.
  [[nodiscard]] bool is_integer() const { return type == Type::boolean || type == Type::integer; }
  [[nodiscard]] bool is_number() const {
    return type >= Type::boolean && type <= Type::big_integer;
  }
  [[nodiscard]] bool is_string() const { return type == Type::string; }
  [[nodiscard]] bool is_plain_string() const { return type == Type::string && !is_marked; }
  [[nodiscard]] bool has_items() const { return type >= Type::list && type <= Type::dict_items; }
  [[nodiscard]] bool is_indexed() const { return type >= Type::list && type <= Type::range; }

  [[nodiscard]] bool is_true() const {
    if (is_integer()) return integer != 0;
    if (type >= Type::string && type <= Type::dict) return size != 0;
    return type == Type::real ? real != 0 : type > Type::none;
  }

  [[nodiscard]] std::string_view text() const { return {static_cast<const char*>(pointer), size}; }
  [[nodiscard]] std::span<const Run> runs() const {
    return {static_cast<const Run*>(pointer) - origin, origin};
  }
  [[nodiscard]] std::span<const Value> items() const {
    return {static_cast<const Value*>(pointer), size};
  }
  [[nodiscard]] std::span<Member> members() const;

  /// The state of a generator, namespace, loop or function, which lies in the arena.
  template <class State>
  [[nodiscard]] State& state() const {
    return *static_cast<State*>(const_cast<void*>(pointer));
  }

  [[nodiscard]] Value marked(bool mark = true) const {
    Value copy = *this;
    copy.is_marked = mark;
    return copy;
  }
};

static_assert(sizeof(Value) == 16);

struct Member {
  Value key;
  Value value;
};

inline std::span<Member> Value::members() const {
  return {static_cast<Member*>(const_cast<void*>(pointer)), size};
}

/// The keys must differ.
inline Value dict_of(std::span<Member> members, Origin from = kFromTemplate) {
  return Value::of(Type::dict, members.data(), members.size(), from);
}

}  // namespace tokenmill::jinja
