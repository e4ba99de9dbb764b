// The filters that take a collection.

#include <algorithm>
#include <charconv>

#include "jinja/builtins/builtins.hpp"
#include "jinja/runtime/collections.hpp"
#include "jinja/runtime/operators.hpp"
#include "jinja/runtime/printing.hpp"
#include "jinja/runtime/strings.hpp"

namespace tokenmill::jinja {
namespace {

// What an `attribute` argument such as "function.name" or "0" selects. The item itself without one.
Value follow_path(Runtime& runtime, Value item, Value path, Value fallback = {}) {
  runtime.step();
  const auto follow = [&](Value key) {
    item = get_item(runtime, item, key);
    if (fallback.is_set() && item.is(Type::undefined)) item = fallback;
  };
  if (path.is_set() && !path.is_string()) follow(path);
  for (size_t at = 0; path.is_string() && at <= path.size;) {
    const std::string_view key = path.text().substr(at, path.text().find('.', at) - at);
    runtime.step(4 + key.size() / 16);
    uint32_t index = 0;
    const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), index);
    const bool is_index = error == std::errc() && end == key.data() + key.size();
    follow(is_index ? Value::of_integer(index) : Value::of_text(key));
    at += key.size() + 1;
  }
  return item;
}

Value folded(Runtime& runtime, Value key, Value is_case_sensitive) {
  if (!key.is_string() || is_case_sensitive.is_true()) return key;
  return recase(runtime, key, Recasing::lower);
}

// Each item as the value of a member whose key is `key_of(item)`.
template <class KeyOf>
std::span<Member> with_keys(Runtime& runtime, Value collection, KeyOf key_of) {
  const std::span<const Value> items = iterate(runtime, collection);
  const std::span<Member> keyed = runtime.arena.allocate<Member>(items.size());
  for (size_t i = 0; i < items.size(); ++i) keyed[i] = {key_of(items[i]), items[i]};
  return keyed;
}

std::span<Member> sorted_by_key(Runtime& runtime, std::span<Member> keyed, bool is_reversed) {
  std::stable_sort(keyed.begin(), keyed.end(), [&](const Member& a, const Member& b) {
    runtime.step();
    return compare(runtime, is_reversed ? Operator::greater : Operator::less, a.key, b.key);
  });
  return keyed;
}

Value without_keys(Runtime& runtime, std::span<const Member> keyed) {
  const std::span<Value> items = runtime.arena.allocate<Value>(keyed.size());
  std::ranges::transform(keyed, items.begin(), &Member::value);
  return Value::of_items(items);
}

Value filter_sort(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto given = arguments.bind({"reverse", "case_sensitive", "attribute"});
  const Value paths = given[2];
  // The key is a list, since the attribute may be several paths with commas between them.
  const auto key_of = [&](Value item) {
    Growing<Value> key;
    const auto add = [&](Value path) {
      key.add(runtime.arena, folded(runtime, follow_path(runtime, item, path), given[1]));
    };
    if (!paths.is_string()) add(paths);
    for (size_t at = 0; paths.is_string() && at <= paths.size;) {
      const std::string_view path = paths.text().substr(at, paths.text().find(',', at) - at);
      add(Value::of_text(path));
      at += path.size() + 1;
    }
    return Value::of_items(key.all());
  };
  return without_keys(runtime,
                      sorted_by_key(runtime, with_keys(runtime, self, key_of), given[0].is_true()));
}

Value filter_dictsort(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto given = arguments.bind({"case_sensitive", "by", "reverse"});
  const std::string_view by = given[1].is_given() ? expect_string(given[1]).text() : "key";
  if (by != "key" && by != "value") throw RenderError("dictsort sorts by key or by value");
  if (!self.is(Type::dict)) throw_wrong_type(self, "is used as a dict");
  const auto key_of = [&](Value pair) {
    return folded(runtime, pair.items()[by == "key" ? 0 : 1], given[0]);
  };
  const auto keyed = with_keys(runtime, view_of(runtime, self, Type::dict_items), key_of);
  return without_keys(runtime, sorted_by_key(runtime, keyed, given[2].is_true()));
}

Value filter_groupby(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto given = arguments.bind({"attribute", "default", "case_sensitive"}, 1);
  const auto grouper = [&](Value item) { return follow_path(runtime, item, given[0], given[1]); };
  const auto key_of = [&](Value item) { return folded(runtime, grouper(item), given[2]); };
  std::span<const Member> rest = sorted_by_key(runtime, with_keys(runtime, self, key_of), false);
  Growing<Value> groups;
  while (!rest.empty()) {
    size_t size = 1;
    while (size < rest.size() && is_equal(runtime, rest[size].key, rest[0].key)) ++size;
    const Value group = without_keys(runtime, rest.first(size));
    groups.add(runtime.arena, tuple_of(runtime, {grouper(rest[0].value), group}).marked());
    rest = rest.subspan(size);
  }
  return Value::of_items(groups.all());
}

std::span<Member> keyed_by_attribute(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto given = arguments.bind({"case_sensitive", "attribute"});
  return with_keys(runtime, self, [&](Value item) {
    return folded(runtime, follow_path(runtime, item, given[1]), given[0]);
  });
}

Value filter_unique(Runtime& runtime, Value self, const Arguments& arguments) {
  return generate(runtime, [&](auto add) {
    Growing<Member> seen;
    for (const Member& member : keyed_by_attribute(runtime, self, arguments)) {
      if (find_member(runtime, seen.all(), member.key) != nullptr) continue;
      seen.add(runtime.arena, member);
      add(member.value);
    }
  });
}

template <Operator beats>
Value filter_extreme(Runtime& runtime, Value self, const Arguments& arguments) {
  const Member* best = nullptr;
  for (const Member& member : keyed_by_attribute(runtime, self, arguments)) {
    if (best == nullptr || compare(runtime, beats, member.key, best->key)) best = &member;
  }
  return best != nullptr ? best->value : Value::undefined();
}

Value filter_sum(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [path, start] = arguments.bind({"attribute", "start"});
  if (start.is_string()) throw RenderError("sum does not take strings");
  Value sum = start.is_given() ? start : Value::of_integer(0);
  for (const Value item : iterate(runtime, self)) {
    sum = calculate(runtime, Operator::add, sum, follow_path(runtime, item, path));
  }
  return sum;
}

Value filter_join(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [separator, path] = arguments.bind({"d", "attribute"});
  const std::span<const Value> items = iterate(runtime, self);
  const TextStack::Mark mark = runtime.out.mark();
  for (const Value& item : items) {
    if (&item != items.data() && separator.is_given()) print(runtime, separator);
    print(runtime, follow_path(runtime, item, path));
  }
  return runtime.out.take(mark);
}

// Calls the filter or test that the first argument names, with the other arguments.
Value call_by_name(Runtime& runtime, std::string_view kind, Value item, const Arguments& call) {
  if (call.positional.empty()) throw RenderError("the name of a {} is missing", kind);
  const std::string_view name = expect_string(call.positional.front()).text();
  const Function function = kind == "test" ? find_test(name) : find_filter(name);
  if (function == nullptr) throw_not_implemented(kind, name);
  const Runtime::Nesting nesting(runtime, 4);
  runtime.step(16);
  return function(runtime, item, {call.positional.subspan(1), call.named});
}

Value filter_map(Runtime& runtime, Value self, const Arguments& arguments) {
  return generate(runtime, [&](auto add) {
    if (!self.is_true()) return;
    for (const Value item : iterate(runtime, self)) {
      if (arguments.positional.empty()) {
        const auto [path, fallback] = arguments.bind({"attribute", "default"}, 1);
        add(follow_path(runtime, item, path, fallback));
      } else {
        add(call_by_name(runtime, "filter", item, arguments));
      }
    }
  });
}

template <bool keeps, bool has_path>
Value filter_select(Runtime& runtime, Value self, const Arguments& arguments) {
  return generate(runtime, [&](auto add) {
    if (!self.is_true()) return;
    if (has_path && arguments.positional.empty()) throw RenderError("an attribute is missing");
    const Value path = has_path ? arguments.positional.front() : Value();
    const Arguments test{arguments.positional.subspan(has_path ? 1 : 0), arguments.named};
    for (const Value item : iterate(runtime, self)) {
      Value verdict = follow_path(runtime, item, path);
      if (!test.positional.empty()) verdict = call_by_name(runtime, "test", verdict, test);
      if (verdict.is_true() == keeps) add(item);
    }
  });
}

Value filter_items(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return generate(runtime, [&](auto add) {
    if (self.is(Type::undefined)) return;
    if (!self.is(Type::dict)) throw_wrong_type(self, "is used as a dict");
    for (const auto& [key, value] : read_members(runtime, self))
      add(tuple_of(runtime, {key, value}));
  });
}

Value filter_length(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return Value::of_count(length_of(runtime, self));
}

Value filter_list(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return Value::of_items(iterate(runtime, self), Type::list, origin_at(self));
}

Value filter_first(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  if (self.is_string()) return get_item(runtime, self.marked(false), Value::of_integer(0));
  if (self.is(Type::generator) && !self.state<Generator>().rest.empty()) {
    std::span<const Value>& rest = self.state<Generator>().rest;
    const Value first = rest.front();
    rest = rest.subspan(1);
    return first;
  }
  const std::span<const Value> items = iterate(runtime, self);
  return items.empty() ? Value::undefined() : items.front();
}

Value filter_last(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  if (self.is_string()) return get_item(runtime, self, Value::of_integer(-1));
  if (self.is(Type::generator)) throw_wrong_type(self, "has no last item");
  const std::span<const Value> items = iterate(runtime, self);
  return items.empty() ? Value::undefined() : items.back();
}

Value filter_reverse(Runtime& runtime, Value self, const Arguments& arguments) {
  const Value all = self.is_string() ? self : filter_list(runtime, self, arguments);
  const Value reversed = slice(runtime, all, {}, {}, Value::of_integer(-1));
  if (self.is_string() || self.is(Type::generator)) return reversed;
  return Value::of(Type::generator, runtime.arena.make(Generator{reversed.items(), {}}));
}

Value filled_list(Runtime& runtime, std::span<const Value> items, Value fill, size_t size) {
  if (!fill.is_set() || items.size() >= size) return Value::of_items(items);
  const std::span<Value> filled = runtime.arena.allocate<Value>(size);
  std::fill(std::ranges::copy(items, filled.begin()).out, filled.end(), fill);
  return Value::of_items(filled);
}

size_t positive_count(Value count) {
  if (integer_of(count) <= 0) throw RenderError("a count below 1 is not implemented");
  return count.integer;
}

Value filter_batch(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto given = arguments.bind({"linecount", "fill_with"}, 1);
  return generate(runtime, [&](auto add) {
    const size_t size = positive_count(given[0]);
    for (std::span<const Value> rest = iterate(runtime, self); !rest.empty();) {
      const size_t taken = std::min(size, rest.size());
      add(filled_list(runtime, rest.first(taken), given[1], size));
      rest = rest.subspan(taken);
    }
  });
}

Value filter_slice(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto given = arguments.bind({"slices", "fill_with"}, 1);
  return generate(runtime, [&](auto add) {
    const size_t count = positive_count(given[0]);
    std::span<const Value> rest = iterate(runtime, self);
    const size_t size = rest.size() / count;
    const size_t longer = rest.size() % count;
    for (size_t i = 0; i < count; ++i) {
      const size_t taken = size + (i < longer ? 1 : 0);
      add(filled_list(runtime, rest.first(taken), given[1], size + 1));
      rest = rest.subspan(taken);
    }
  });
}

Value filter_default(Runtime& /*runtime*/, Value self, const Arguments& arguments) {
  const auto [fallback, replaces_false] = arguments.bind({"default_value", "boolean"});
  if (!self.is(Type::undefined) && (self.is_true() || !replaces_false.is_true())) return self;
  return fallback.is_given() ? fallback : Value::of_text("");
}

// Unlike `self.name`, it never finds a dict's key.
Value filter_attr(Runtime& runtime, Value self, const Arguments& arguments) {
  const Value name = expect_string(arguments.bind({"name"}, 1)[0]);
  const Methods* const methods = find_methods(name.text());
  if (self.is(Type::dict) && (methods == nullptr || methods->of_dict == nullptr)) {
    return Value::undefined(name.text());
  }
  return get_attribute(runtime, self, name, methods);
}

constexpr auto kSequenceFilters = std::to_array<Builtin>({
    {"attr", filter_attr},
    {"batch", filter_batch},
    {"count", filter_length},
    {"d", filter_default},
    {"default", filter_default},
    {"dictsort", filter_dictsort},
    {"first", filter_first},
    {"groupby", filter_groupby},
    {"items", filter_items},
    {"join", filter_join},
    {"last", filter_last},
    {"length", filter_length},
    {"list", filter_list},
    {"map", filter_map},
    {"max", filter_extreme<Operator::greater>},
    {"min", filter_extreme<Operator::less>},
    {"reject", filter_select<false, false>},
    {"rejectattr", filter_select<false, true>},
    {"reverse", filter_reverse},
    {"select", filter_select<true, false>},
    {"selectattr", filter_select<true, true>},
    {"slice", filter_slice},
    {"sort", filter_sort},
    {"sum", filter_sum},
    {"unique", filter_unique},
});

}  // namespace

std::span<const Builtin> sequence_filters() { return kSequenceFilters; }

}  // namespace tokenmill::jinja
