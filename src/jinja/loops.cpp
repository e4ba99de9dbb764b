#include <utility>

#include "jinja/interpreter.hpp"
#include "jinja/runtime/collections.hpp"

namespace tokenmill::jinja {

/// The state of Type::loop. As in jinja2, the loop's filter runs only when the next item is needed,
/// so it sees what the body has stored in a namespace.
struct Interpreter::Loop {
  const Node* node = nullptr;
  uint32_t depth = 0;
  size_t index = 0;
  /// All items, or with a filter those that have passed it so far.
  std::span<const Value> items = {};
  std::span<const Value> untested = {};
  Growing<Value> passed = {};
  Value last_changed = {};
};

bool Interpreter::has_item(Loop& loop, size_t index) {
  while (index >= loop.items.size() && !loop.untested.empty()) {
    const Node& filter = loop.node->children[Node::kFilter];
    const Runtime::Nesting nesting(runtime, filter.height + 1U);
    const Value item = loop.untested.front();
    loop.untested = loop.untested.subspan(1);
    assign(loop.node->children[Node::kFilterTarget], item);
    if (is_true(filter)) loop.passed.add(runtime.arena, item);
    loop.items = loop.passed.all();
  }
  return index < loop.items.size();
}

Interpreter::Flow Interpreter::run_loop(const Node& node, Value items, uint32_t depth) {
  // The template can keep `loop` after the loop has ended, so it cannot be on the stack.
  Loop own{&node, depth};
  Loop& loop = node.slot != kNoSlot ? *runtime.arena.make(own) : own;
  (node.children.size() > Node::kFilter ? loop.untested : loop.items) = iterate(runtime, items);
  // In jinja2, the else block also runs if no iteration has reached the end of the body.
  bool has_completed = false;
  for (size_t index = 0; has_item(loop, index); ++index) {
    loop.index = index;
    assign(node.children[Node::kTarget], loop.items[index]);
    if (node.slot != kNoSlot) slots_[node.slot] = Value::of(Type::loop, &loop);
    const Flow flow = execute_block(node.children[Node::kBody]);
    has_completed = has_completed || flow == Flow::onward;
    if (flow != Flow::exit_loop) continue;
    if (items.is(Type::generator)) {
      items.state<Generator>().rest =
          node.children.size() > Node::kFilter ? loop.untested : loop.items.subspan(index + 1);
    }
    break;
  }
  return has_completed ? Flow::onward : execute_block(node.children[Node::kElse]);
}

Value Interpreter::loop_attribute(Value object, std::string_view name) {
  auto& loop = object.state<Loop>();
  const size_t index = loop.index;
  if (name == "index0") return Value::of_count(index);
  if (name == "first") return Value::of_bool(index == 0);
  if (name == "last") return Value::of_bool(!has_item(loop, index + 1));
  if (name == "index") return Value::of_count(index + 1);
  if (name == "previtem" && index > 0) return loop.items[index - 1];
  if (name == "nextitem" && has_item(loop, index + 1)) return loop.items[index + 1];
  if (name == "depth") return Value::of_count(loop.depth + 1);
  if (name == "depth0") return Value::of_count(loop.depth);
  if (name == "length" || name == "revindex" || name == "revindex0") {
    has_item(loop, SIZE_MAX);
    const size_t done = name == "revindex" ? index : index + 1;
    return Value::of_count(loop.items.size() - (name == "length" ? 0 : done));
  }
  const Function cycle = [](Runtime&, Value self, const Arguments& arguments) {
    if (arguments.positional.empty()) throw RenderError("loop.cycle has no items");
    return arguments.positional[self.state<Loop>().index % arguments.positional.size()];
  };
  const Function changed = [](Runtime& own, Value self, const Arguments& arguments) {
    const Value now = Value::of_items(copy_of(own, arguments.positional));
    return Value::of_bool(!is_equal(own, now, std::exchange(self.state<Loop>().last_changed, now)));
  };
  if (name != "cycle" && name != "changed") return Value::undefined(name);
  return bind_function(runtime, name == "cycle" ? cycle : changed, object);
}

Value Interpreter::call_loop(Value object, const Arguments& arguments) {
  const Loop& loop = object.state<Loop>();
  if (!loop.node->is_recursive) throw RenderError("a loop that is not \"recursive\" is called");
  const SavedSlots saved(*this, *loop.node);
  const TextStack::Mark mark = runtime.out.mark();
  run_loop(*loop.node, arguments.only(), loop.depth + 1);
  return runtime.out.take(mark);
}

}  // namespace tokenmill::jinja
