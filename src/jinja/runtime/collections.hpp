#pragma once

// Looking into values: keys, indexes, slices and iteration.

#include <initializer_list>
#include <span>
#include <string_view>

#include "jinja/runtime/runtime.hpp"

namespace tokenmill::jinja {

/// The state of Type::generator. Its items are computed at once, but a failure is kept until the
/// template gets that far, as in Python.
struct Generator {
  std::span<const Value> rest;
  std::string_view failure;
};

/// The state of Type::name_space.
using Namespace = Growing<Member>;

/// `produce(add)` calls `add(item)` for each item.
template <class Produce>
Value generate(Runtime& runtime, Produce produce) {
  Growing<Value> items;
  std::string_view failure;
  const TextStack::Mark mark = runtime.out.mark();
  try {
    produce([&](Value item) { items.add(runtime.arena, item); });
  } catch (const LimitError&) {
    throw;
  } catch (const RenderError& error) {
    runtime.step(1000);
    failure = runtime.arena.keep(error.what()).text();
  }
  runtime.out.take(mark);  // A failure may have left a string half built.
  return Value::of(Type::generator, runtime.arena.make(Generator{items.all(), failure}));
}

Value tuple_of(Runtime& runtime, std::initializer_list<Value> items);
std::span<Value> copy_of(Runtime& runtime, std::span<const Value> items);

/// Null if there is none. Throws if `key` cannot be a key.
Member* find_member(Runtime& runtime, std::span<Member> members, Value key);

inline Member* find_named(Runtime& runtime, std::span<Member> members, std::string_view name) {
  runtime.step(members.size() / 4 * (1 + name.size() / 64));
  for (Member& member : members) {
    if (member.key.size != name.size() || !member.key.is_string() || member.key.text() != name) {
      continue;
    }
    member.key.was_read = true;
    return &member;
  }
  return nullptr;
}

void set_member(Runtime& runtime, Growing<Member>& members, Value key, Value value);

/// The members of a dict, which all count as read from now on.
std::span<const Member> read_members(Runtime& runtime, Value dict);

/// `view` is Type::dict_keys, dict_values or dict_items.
Value view_of(Runtime& runtime, Value dict, Type view);

/// What a for loop would go over. It uses up a generator.
std::span<const Value> iterate(Runtime& runtime, Value value);

size_t length_of(Runtime& runtime, Value value);

/// Python's object[key]. Type::missing if there is no such item.
Value find_item(Runtime& runtime, Value object, Value key);

/// Python's object[start:stop:step].
Value slice(Runtime& runtime, Value object, Value start, Value stop, Value step);

}  // namespace tokenmill::jinja
