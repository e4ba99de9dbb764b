// The global functions of jinja2 and transformers.

#include <ctime>
#include <string>
#include <utility>

#include "core/utf8.hpp"
#include "jinja/builtins/builtins.hpp"
#include "jinja/runtime/collections.hpp"
#include "jinja/runtime/printing.hpp"

namespace tokenmill::jinja {
namespace {

Value global_range(Runtime& runtime, Value /*self*/, const Arguments& arguments) {
  constexpr uint64_t kMaxItems = 100'000;  // As in jinja2's sandbox.
  const auto [first, second, third] = arguments.bind({"start", "stop", "step"}, 1);
  const int64_t start = second.is_given() ? integer_of(first) : 0;
  const int64_t stop = integer_of(second.is_given() ? second : first);
  const int64_t step = third.is_given() ? integer_of(third) : 1;
  if (step == 0) throw RenderError("a range has a step of zero");
  // Unsigned, since the distance may not fit otherwise.
  const auto [low, high] = step > 0 ? std::pair(start, stop) : std::pair(stop, start);
  const uint64_t distance = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  const uint64_t stride = step > 0 ? step : 0 - static_cast<uint64_t>(step);
  const uint64_t count = low < high ? (distance - 1) / stride + 1 : 0;
  if (count > kMaxItems) throw LimitError("it makes a range of over 100,000 numbers");
  const std::span<Value> items = runtime.arena.allocate<Value>(count);
  for (uint64_t i = 0; i < count; ++i) {
    items[i] = Value::of_integer(static_cast<int64_t>(start + i * step));
  }
  return Value::of_items(items, Type::range);
}

// What Python's dict() makes of its arguments.
Growing<Member> members_from(Runtime& runtime, const Arguments& arguments) {
  Growing<Member> members;
  if (Value source = Arguments{arguments.positional, {}}.bind({"mapping"})[0]; source.is_given()) {
    if (source.is(Type::dict)) source = view_of(runtime, source, Type::dict_items);
    for (const Value item : iterate(runtime, source)) {
      const std::span<const Value> pair = iterate(runtime, item);
      if (pair.size() != 2) throw RenderError("a dict is made of an item that is no pair");
      runtime.step();
      set_member(runtime, members, pair[0], pair[1]);
    }
  }
  for (const auto& [key, value] : arguments.named) set_member(runtime, members, key, value);
  return members;
}

Value global_dict(Runtime& runtime, Value /*self*/, const Arguments& arguments) {
  return dict_of(members_from(runtime, arguments).all());
}

Value global_namespace(Runtime& runtime, Value /*self*/, const Arguments& arguments) {
  const Namespace members = members_from(runtime, arguments);
  for (const Member& member : members.all()) {
    if (member.key.is_string() && member.key.text().starts_with('_')) {
      throw RenderError("a namespace cannot have a name that starts with an underscore");
    }
  }
  return Value::of(Type::name_space, runtime.arena.make(members));
}

Value global_raise_exception(Runtime& runtime, Value /*self*/, const Arguments& arguments) {
  const std::string_view text = to_string(runtime, arguments.bind({"message"}, 1)[0]).text();
  throw RenderError("it raises \"{}\"", printable(text.substr(0, character_start(text, 300))));
}

Value global_strftime_now(Runtime& runtime, Value /*self*/, const Arguments& arguments) {
  const Value format = expect_string(arguments.bind({"format"}, 1)[0]);
  const TextStack::Mark mark = runtime.out.mark();
  size_t done = 0;
  for (size_t at = 0; (at = format.text().find('%', done)) != std::string_view::npos;) {
    const size_t letter = format.text().find_first_not_of("-_0^#EO", at + 1);
    if (letter == std::string_view::npos) break;
    runtime.step(16 + letter - at);
    runtime.out.append(format, done, at);
    done = letter + character_length(format.text()[letter]);
    const std::string field(format.text().substr(at, done - at));
    std::array<char, 64> buffer{};
    std::string_view text = field == "%f" ? "000000" : "";
    // Python's time has no zone.
    if (field != "%f" && field != "%z" && field != "%Z") {
      text = {buffer.data(),
              std::strftime(buffer.data(), buffer.size(), field.c_str(), &runtime.now)};
    }
    runtime.out.append(repaired_utf8(text), origin_at(format, at));
  }
  runtime.out.append(format, done, format.size);
  return runtime.out.take(mark);
}

// The state of a joiner is its next result, and its separator.
Value next_joint(Runtime& /*runtime*/, Value self, const Arguments& arguments) {
  arguments.expect_none();
  auto& [next, separator] = self.state<Member>();
  return std::exchange(next, separator);
}

Value global_joiner(Runtime& runtime, Value /*self*/, const Arguments& arguments) {
  const Value given = arguments.bind({"sep"})[0];
  const Member state{Value::of_text(""), given.is_given() ? given : Value::of_text(", ")};
  return bind_function(runtime, next_joint, Value::of(Type::missing, runtime.arena.make(state)));
}

// A template sees a cycler as a namespace with "current", "next" and "reset".
struct Cycler {
  std::span<const Value> items;
  size_t position = 0;
  Namespace members = {};
};

template <bool resets>
Value move_cycler(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  auto& [items, position, members] = self.state<Cycler>();
  const Value current = items[position];
  position = resets ? 0 : (position + 1) % items.size();
  set_member(runtime, members, Value::of_text("current"), items[position]);
  return resets ? Value::none() : current;
}

Value global_cycler(Runtime& runtime, Value /*self*/, const Arguments& arguments) {
  if (arguments.positional.empty()) throw RenderError("a cycler has no items");
  Cycler* const cycler = runtime.arena.make(Cycler{copy_of(runtime, arguments.positional)});
  const Value state = Value::of(Type::missing, cycler);
  move_cycler<true>(runtime, state, {});
  set_member(runtime, cycler->members, Value::of_text("next"),
             bind_function(runtime, move_cycler<false>, state));
  set_member(runtime, cycler->members, Value::of_text("reset"),
             bind_function(runtime, move_cycler<true>, state));
  return Value::of(Type::name_space, &cycler->members);
}

Value global_lipsum(Runtime& /*runtime*/, Value /*self*/, const Arguments& /*arguments*/) {
  throw_not_implemented("function", "lipsum");
}

constexpr auto kGlobals = std::to_array<std::pair<std::string_view, BoundFunction>>({
    {"cycler", {global_cycler, {}}},
    {"dict", {global_dict, {}}},
    {"joiner", {global_joiner, {}}},
    {"lipsum", {global_lipsum, {}}},
    {"namespace", {global_namespace, {}}},
    {"raise_exception", {global_raise_exception, {}}},
    {"range", {global_range, {}}},
    {"strftime_now", {global_strftime_now, {}}},
});

}  // namespace

Value find_global(std::string_view name) {
  for (const auto& [known, function] : kGlobals) {
    if (known == name) return Value::of(Type::function, &function);
  }
  return Value::undefined(name);
}

}  // namespace tokenmill::jinja
