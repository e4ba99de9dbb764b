#include "jinja/interpreter.hpp"
#include "jinja/runtime/collections.hpp"

namespace tokenmill::jinja {

void Interpreter::run(const Tree& tree, std::span<const Input> inputs) {
  slots_ = tree.slots;
  for (const auto& [number, value] : inputs) slots_.at(number) = value;
  line_ = 1;
  execute_block(tree.root);
}

Interpreter::Flow Interpreter::execute_block(const Node& block) {
  runtime.step(1 + block.copies.size() + block.children.size());
  for (const auto [to, from] : block.copies) slots_[to] = slots_[from];
  for (const Node& statement : block.children) {
    if (const Flow flow = execute(statement); flow != Flow::onward) return flow;
  }
  return Flow::onward;
}

Interpreter::Flow Interpreter::execute(const Node& node) {
  const std::span<const Node> children = node.children;
  line_ = node.line;
  switch (node.kind) {
    case Kind::output:
      write(children[0]);
      return Flow::onward;
    case Kind::branch:
      for (size_t i = 0; i + 1 < children.size(); i += 2) {
        if (is_true(children[i])) return execute_block(children[i + 1]);
      }
      return children.size() % 2 == 1 ? execute_block(children.back()) : Flow::onward;
    case Kind::assignment:
      assign(children[0], evaluate(children[1]));
      return Flow::onward;
    case Kind::loop:
      return run_loop(node, evaluate(children[Node::kItems]), 0);
    case Kind::with:
      runtime.step(children.size());
      for (size_t i = 0; i + 1 < children.size(); i += 2) {
        assign(children[i], evaluate(children[i + 1]));
      }
      return execute_block(children.back());
    case Kind::generation: {
      const TextStack::Mark mark = runtime.out.mark();
      execute_block(children[0]);
      runtime.out.set_generated(mark);
      return Flow::onward;
    }
    default:
      return node.kind == Kind::exit_loop ? Flow::exit_loop : Flow::next_iteration;
  }
}

void Interpreter::assign(const Node& target, Value value) {
  if (target.kind == Kind::name) {
    slots_[target.slot] = value;
  } else if (target.kind == Kind::attribute) {
    const Value object = evaluate(target.children[0]);
    if (!object.is(Type::name_space)) throw_wrong_type(object, "is used as a namespace");
    if (target.value.text().starts_with('_')) {
      throw RenderError("a namespace cannot have a name that starts with an underscore");
    }
    set_member(runtime, object.state<Namespace>(), target.value, value);
  } else {
    const std::span<const Value> items = iterate(runtime, value);
    if (items.size() != target.children.size()) {
      throw RenderError("{} values are unpacked into {} names", items.size(),
                        target.children.size());
    }
    runtime.step(items.size());
    for (size_t i = 0; i < items.size(); ++i) assign(target.children[i], items[i]);
  }
}

}  // namespace tokenmill::jinja
