#include "jinja/interpreter.hpp"
#include "jinja/runtime/collections.hpp"
#include "jinja/runtime/printing.hpp"

namespace tokenmill::jinja {

Value Interpreter::compute(const Node& node) {
  const std::span<const Node> children = node.children;
  runtime.step(1 + children.size());
  switch (node.kind) {
    case Kind::attribute:
      return attribute_of(evaluate(children[0]), node);
    case Kind::item: {
      const Value object = evaluate(children[0]);
      const Value key = evaluate(children[1]);
      if (object.is(Type::loop) && key.is_string()) return loop_attribute(object, key.text());
      return get_item(runtime, object, key);
    }
    case Kind::slice: {
      const std::array parts{evaluate(children[0]), evaluate(children[1]), evaluate(children[2]),
                             evaluate(children[3])};
      return slice(runtime, parts[0], parts[1], parts[2], parts[3]);
    }
    case Kind::call:
      return call(node);
    case Kind::filter:
    case Kind::test:
      return apply(node);
    case Kind::negation:
      return Value::of_bool(!is_true(children[0]));
    case Kind::comparison:
      return Value::of_bool(compare_all(node));
    case Kind::both:
    case Kind::either: {
      const Value left = evaluate(children[0]);
      return left.is_true() == (node.kind == Kind::both) ? evaluate(children[1]) : left;
    }
    case Kind::conditional:
      if (is_true(children[0])) return evaluate(children[1]);
      return children.size() > 2 ? evaluate(children[2]) : Value::undefined();
    case Kind::sum:
      return add_all(node, false);
    case Kind::arithmetic: {
      const Value left = evaluate(children[0]);
      return calculate(runtime, node.op, left, evaluate(children[1]));
    }
    case Kind::concatenation:
    case Kind::capture: {
      const TextStack::Mark mark = runtime.out.mark();
      write(node);
      return runtime.out.take(mark);
    }
    case Kind::macro:
      return Value::of(Type::macro, &node);
    default:
      return collection(node);
  }
}

// Conditions are most of what a chat template does, so they skip making a value where they can.
bool Interpreter::is_true(const Node& node) {
  runtime.step();
  switch (node.kind) {
    case Kind::comparison:
      return compare_all(node);
    case Kind::negation:
      return !is_true(node.children[0]);
    case Kind::both:
      return is_true(node.children[0]) && is_true(node.children[1]);
    case Kind::either:
      return is_true(node.children[0]) || is_true(node.children[1]);
    default:
      return evaluate(node).is_true();
  }
}

bool Interpreter::compare_all(const Node& node) {
  Value left = evaluate(node.children[0]);
  for (const Node& operand : std::span(node.children).subspan(1)) {
    const Value right = evaluate(operand.children[0]);
    runtime.step();
    if (operand.op <= Operator::not_equal && left.is_string() && right.is_string() &&
        right.size <= 32) {
      if ((left.text() == right.text()) != (operand.op == Operator::equal)) return false;
    } else if (!compare(runtime, operand.op, left, right)) {
      return false;
    }
    left = right;
  }
  return true;
}

Value Interpreter::attribute_of(Value object, const Node& node) {
  if (object.is(Type::dict) && node.methods == nullptr) {
    const Member* const member = find_named(runtime, object.members(), node.value.text());
    return member != nullptr ? member->value : Value::undefined(node.value.text());
  }
  if (object.is(Type::loop)) return loop_attribute(object, node.value.text());
  return get_attribute(runtime, object, node.value, node.methods);
}

Value Interpreter::collection(const Node& node) {
  if (node.kind == Kind::dict) {
    Growing<Member> members;
    for (size_t i = 0; i < node.children.size(); i += 2) {
      const Value key = evaluate(node.children[i]);
      set_member(runtime, members, key, evaluate(node.children[i + 1]));
    }
    return dict_of(members.all());
  }
  const std::span<Value> items = runtime.arena.allocate<Value>(node.children.size());
  for (size_t i = 0; i < items.size(); ++i) items[i] = evaluate(node.children[i]);
  return Value::of_items(items, node.kind == Kind::list ? Type::list : Type::tuple);
}

// A sum of plain strings is built in one piece. If `is_output`, it stays where it was built, and
// the result is Type::missing.
Value Interpreter::add_all(const Node& node, bool is_output) {
  auto next = node.children.begin();
  Value sum = evaluate(*next++);
  if (sum.is_plain_string()) {
    const TextStack::Mark mark = runtime.out.mark();
    for (; sum.is_plain_string(); sum = evaluate(*next++)) {
      runtime.out.append(sum);
      if (next == node.children.end()) return is_output ? Value() : runtime.out.take(mark);
    }
    sum = calculate(runtime, Operator::add, runtime.out.take(mark), sum);
  }
  for (; next != node.children.end(); ++next) {
    sum = calculate(runtime, Operator::add, sum, evaluate(*next));
  }
  return sum;
}

void Interpreter::write(const Node& node) {
  runtime.step(1 + node.children.size());
  if (node.kind == Kind::concatenation) {
    for (const Node& child : node.children) write(child);
  } else if (node.kind == Kind::capture) {
    execute_block(node.children[0]);
  } else if (const Value value = node.kind == Kind::sum ? add_all(node, true) : evaluate(node);
             value.is_string()) {
    runtime.out.append(value);
  } else if (value.is_given()) {
    print(runtime, value);
  }
}

}  // namespace tokenmill::jinja
