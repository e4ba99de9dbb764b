#include "jinja/runtime/collections.hpp"

#include <algorithm>
#include <utility>

#include "core/utf8.hpp"
#include "jinja/runtime/operators.hpp"
#include "jinja/runtime/strings.hpp"

namespace tokenmill::jinja {
namespace {

bool is_hashable(Value value) {
  return !value.is(Type::list) && !value.is(Type::dict) && !value.is(Type::dict_keys) &&
         !value.is(Type::dict_items);
}

std::span<const Value> characters_of(Runtime& runtime, Value string) {
  const std::span<Value> characters =
      runtime.arena.allocate<Value>(character_count(runtime, string.text()));
  size_t at = 0;
  for (Value& character : characters) {
    const size_t length = character_length(string.text()[at]);
    character = Value::of_text(string.text().substr(at, length), origin_at(string, at));
    at += length;
  }
  return characters;
}

Value character_at(Runtime& runtime, Value string, int64_t index) {
  const std::string_view text = string.text();
  if (index < 0) index += static_cast<int64_t>(character_count(runtime, text));
  const size_t at = index < 0 ? text.size() : place_of_index(runtime, text, index);
  if (at == text.size()) return {};
  return substring(runtime, string, at, at + character_length(text[at]));
}

struct Stride {
  int64_t first;
  int64_t step;
  size_t count;
};

Stride stride_of(size_t size, Value start, Value stop, Value step_value) {
  const auto length = static_cast<int64_t>(size);
  const int64_t step = std::clamp<int64_t>(integer_or(step_value, 1), -length - 1, length + 1);
  if (step == 0) throw RenderError("a slice has a step of zero");
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = length + lowest;
  const auto bound = [&](Value given, int64_t fallback) {
    if (!given.is_set()) return fallback;
    const int64_t index = integer_of(given);
    return std::clamp(index < 0 ? index + length : index, lowest, highest);
  };
  const int64_t first = bound(start, step > 0 ? lowest : highest);
  const int64_t distance = bound(stop, step > 0 ? highest : lowest) - first;
  const int64_t count = (distance + step + (step > 0 ? -1 : 1)) / step;
  return {first, step, static_cast<size_t>(std::max<int64_t>(count, 0))};
}

std::span<const Value> pick(Runtime& runtime, std::span<const Value> items, Stride stride) {
  if (stride.step == 1) return items.subspan(stride.first, stride.count);
  const std::span<Value> picked = runtime.arena.allocate<Value>(stride.count);
  int64_t index = stride.first;
  for (Value& item : picked) item = items[std::exchange(index, index + stride.step)];
  return picked;
}

}  // namespace

Value tuple_of(Runtime& runtime, std::initializer_list<Value> items) {
  return Value::of_items(copy_of(runtime, items), Type::tuple);
}

std::span<Value> copy_of(Runtime& runtime, std::span<const Value> items) {
  const std::span<Value> copy = runtime.arena.allocate<Value>(items.size());
  std::ranges::copy(items, copy.begin());
  return copy;
}

Member* find_member(Runtime& runtime, std::span<Member> members, Value key) {
  if (key.is_string()) return find_named(runtime, members, key.text());
  if (!is_hashable(key)) throw_wrong_type(key, "cannot be a key");
  for (Member& member : members) {
    if (is_equal(runtime, member.key, key)) return &member;
  }
  return nullptr;
}

void set_member(Runtime& runtime, Growing<Member>& members, Value key, Value value) {
  if (Member* const known = find_member(runtime, members.all(), key)) {
    known->value = value;
  } else {
    members.add(runtime.arena, {key, value});
  }
}

std::span<const Member> read_members(Runtime& runtime, Value dict) {
  runtime.step(dict.size);
  for (Member& member : dict.members()) member.key.was_read = true;
  return dict.members();
}

Value view_of(Runtime& runtime, Value dict, Type view) {
  const std::span<Value> items = runtime.arena.allocate<Value>(dict.size);
  if (view == Type::dict_keys) {
    std::ranges::transform(dict.members(), items.begin(), &Member::key);
  } else {
    std::ranges::transform(read_members(runtime, dict), items.begin(), [&](const Member& member) {
      return view == Type::dict_values ? member.value
                                       : tuple_of(runtime, {member.key, member.value});
    });
  }
  return Value::of_items(items, view, dict.origin);
}

std::span<const Value> iterate(Runtime& runtime, Value value) {
  if (value.has_items()) return value.items();
  if (value.is(Type::undefined)) return {};
  if (value.is_string()) return characters_of(runtime, value);
  if (value.is(Type::dict)) return view_of(runtime, value, Type::dict_keys).items();
  if (!value.is(Type::generator)) throw_wrong_type(value, "is not iterable");
  auto& generator = value.state<Generator>();
  if (!generator.failure.empty()) throw RenderError("{}", generator.failure);
  return std::exchange(generator.rest, {});
}

size_t length_of(Runtime& runtime, Value value) {
  if (value.has_items() || value.is(Type::dict)) return value.size;
  if (value.is_string()) return character_count(runtime, value.text());
  if (!value.is(Type::undefined)) throw_wrong_type(value, "has no length");
  return 0;
}

Value find_item(Runtime& runtime, Value object, Value key) {
  if (object.is(Type::dict)) {
    const Member* const member =
        is_hashable(key) ? find_member(runtime, object.members(), key) : nullptr;
    return member != nullptr ? member->value : Value();
  }
  if (object.is(Type::undefined)) throw_wrong_type(object, "");
  if (!key.is_integer()) return {};
  if (object.is_string()) return character_at(runtime, object, key.integer);
  const int64_t index = key.integer < 0 ? key.integer + object.size : key.integer;
  return object.is_indexed() && index >= 0 && index < object.size ? object.items()[index] : Value();
}

Value slice(Runtime& runtime, Value object, Value start, Value stop, Value step) {
  if (!object.is_indexed() && !object.is_string()) throw_wrong_type(object, "cannot be sliced");
  const Stride stride = stride_of(length_of(runtime, object), start, stop, step);
  if (object.is_indexed()) {
    return Value::of_items(pick(runtime, object.items(), stride), object.type, object.origin);
  }
  if (stride.step == 1) {
    const size_t begin = place_of_index(runtime, object.text(), stride.first);
    const size_t size = place_of_index(runtime, object.text().substr(begin), stride.count);
    return substring(runtime, object, begin, begin + size);
  }
  const TextStack::Mark mark = runtime.out.mark();
  for (const Value character : pick(runtime, characters_of(runtime, object), stride)) {
    runtime.out.append(character);
  }
  return runtime.out.take(mark).marked(object.is_marked);
}

}  // namespace tokenmill::jinja
