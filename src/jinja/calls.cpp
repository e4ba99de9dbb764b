#include <algorithm>

#include "core/utf8.hpp"
#include "jinja/interpreter.hpp"
#include "jinja/runtime/collections.hpp"

namespace tokenmill::jinja {

Interpreter::SavedSlots::SavedSlots(Interpreter& interpreter, const Node& node)
    : nesting_(interpreter.runtime, node.height + 2U),
      slots_(interpreter.slots_.data() + node.first_slot, node.end_slot - node.first_slot),
      saved_(interpreter.saved_slots_) {
  constexpr size_t kMaxSaved = 32'768;
  if (saved_.size() + slots_.size() > kMaxSaved) throw LimitError("it recurses too deeply");
  interpreter.runtime.step(8 + slots_.size());
  saved_.insert(saved_.end(), slots_.begin(), slots_.end());
}

Interpreter::SavedSlots::~SavedSlots() {
  std::ranges::copy(std::span(saved_).last(slots_.size()), slots_.begin());
  saved_.resize(saved_.size() - slots_.size());
}

Arguments Interpreter::gather_arguments(std::span<const Node> nodes) {
  Growing<Value> positional;
  Growing<Member> named;
  const auto add_named = [&](Value name, Value value) {
    if (find_member(runtime, named.all(), expect_string(name)) != nullptr) {
      throw RenderError("a call repeats the argument \"{}\"", printable(name.text().substr(0, 60)));
    }
    named.add(runtime.arena, {name, value});
  };
  for (const Node& node : nodes) {
    if (node.kind == Kind::keyword) {
      add_named(node.value, evaluate(node.children[0]));
    } else if (node.kind == Kind::spread) {
      for (const Value item : iterate(runtime, evaluate(node.children[0]))) {
        positional.add(runtime.arena, item);
      }
    } else if (node.kind == Kind::spread_named) {
      const Value dict = evaluate(node.children[0]);
      if (!dict.is(Type::dict)) throw_wrong_type(dict, "is used as a dict");
      for (const auto& [key, value] : read_members(runtime, dict)) add_named(key, value);
    } else {
      positional.add(runtime.arena, evaluate(node));
    }
  }
  return {positional.all(), named.all()};
}

// The arguments are all children but the first. The usual few stay out of the arena.
template <class Use>
Value Interpreter::with_arguments(const Node& node, Use use) {
  const std::span<const Node> nodes = std::span(node.children).subspan(1);
  if (nodes.empty()) return use(Arguments());
  const auto is_plain = [](const Node& argument) {
    return argument.kind < Kind::keyword || argument.kind > Kind::spread_named;
  };
  std::array<Value, 3> values;
  if (nodes.size() > values.size() || !std::ranges::all_of(nodes, is_plain)) {
    return use(gather_arguments(nodes));
  }
  for (size_t i = 0; i < nodes.size(); ++i) values[i] = evaluate(nodes[i]);
  return use(Arguments{std::span(values).first(nodes.size()), {}});
}

Value Interpreter::apply(const Node& node) {
  const Value operand = evaluate(node.children[0]);
  if (node.function == nullptr) {
    throw_not_implemented(node.kind == Kind::test ? "test" : "filter", node.value.text());
  }
  return with_arguments(
      node, [&](const Arguments& arguments) { return node.function(runtime, operand, arguments); });
}

Value Interpreter::call(const Node& node) {
  const Node& target = node.children[0];
  Value callee;
  if (target.kind == Kind::attribute) {
    const Value object = evaluate(target.children[0]);
    if (const Function method = target.methods != nullptr ? target.methods->of(object) : nullptr) {
      return with_arguments(
          node, [&](const Arguments& arguments) { return method(runtime, object, arguments); });
    }
    callee = attribute_of(object, target);
    if (callee.is(Type::undefined)) {
      throw RenderError("the method \"{}\" of {} does not exist or is not implemented",
                        printable(target.value.text().substr(0, 60)), type_name(object));
    }
  } else {
    callee = evaluate(target);
  }
  return with_arguments(node, [&](const Arguments& arguments) {
    if (callee.is(Type::macro)) return call_macro(callee.state<const Node>(), arguments);
    if (callee.is(Type::loop)) return call_loop(callee, arguments);
    if (!callee.is(Type::function)) throw_wrong_type(callee, "cannot be called");
    const auto& [function, self] = callee.state<const BoundFunction>();
    return function(runtime, self, arguments);
  });
}

void Interpreter::bind_parameters(const Node& macro, const Arguments& arguments) {
  const std::span<const Node> parameters(macro.children.data(), macro.children.size() - 1);
  const size_t given = std::min(arguments.positional.size(), parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    slots_[parameters[i].slot] = i < given ? arguments.positional[i] : Value();
  }
  const std::span<const Value> extra = arguments.positional.subspan(given);
  if (macro.varargs != kNoSlot) {
    slots_[macro.varargs] = Value::of_items(copy_of(runtime, extra), Type::tuple);
  } else if (!extra.empty()) {
    throw RenderError("the macro \"{}\" is given too many arguments", macro.value.text());
  }

  if (macro.caller != kNoSlot) slots_[macro.caller] = Value::undefined("caller");
  Growing<Member> others;
  for (const Member& argument : arguments.named) {
    const std::string_view name = argument.key.text();
    runtime.step(parameters.size());
    const auto parameter =
        std::ranges::find(parameters, name, [](const Node& node) { return node.value.text(); });
    if (parameter != parameters.end() && !slots_[parameter->slot].is_given()) {
      slots_[parameter->slot] = argument.value;
    } else if (name == "caller" && macro.caller != kNoSlot) {
      slots_[macro.caller] = argument.value;
    } else if (macro.kwargs != kNoSlot) {
      others.add(runtime.arena, argument);
    } else {
      throw RenderError(R"(the macro "{}" is given the unexpected argument "{}")",
                        macro.value.text(), printable(name.substr(0, 60)));
    }
  }
  if (macro.kwargs != kNoSlot) slots_[macro.kwargs] = dict_of(others.all());

  // A default may read the other parameters, so all have a value before the first is evaluated.
  Growing<const Node*> with_default;
  for (const Node& parameter : parameters) {
    if (slots_[parameter.slot].is_given()) continue;
    slots_[parameter.slot] = Value::undefined(parameter.value.text());
    if (!parameter.children.empty()) with_default.add(runtime.arena, &parameter);
  }
  for (const Node* parameter : with_default.all()) {
    assign(*parameter, evaluate(parameter->children[0]));
  }
}

Value Interpreter::call_macro(const Node& macro, const Arguments& arguments) {
  const SavedSlots saved(*this, macro);
  const uint32_t line = line_;
  bind_parameters(macro, arguments);
  const TextStack::Mark mark = runtime.out.mark();
  execute_block(macro.children.back());
  line_ = line;
  return runtime.out.take(mark);
}

}  // namespace tokenmill::jinja
