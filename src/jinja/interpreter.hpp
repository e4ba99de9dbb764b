#pragma once

#include <span>
#include <vector>

#include "jinja/syntax/tree.hpp"
#include "jinja/template.hpp"

namespace tokenmill::jinja {

/// Walks a syntax tree. Its parts are in expressions.cpp, statements.cpp, loops.cpp and calls.cpp.
class Interpreter {
 public:
  /// Appends the template's text to `runtime.out`.
  void run(const Tree& tree, std::span<const Input> inputs);

  [[nodiscard]] uint32_t line() const { return line_; }

  Runtime runtime;

 private:
  using Kind = Node::Kind;
  enum class Flow : uint8_t { onward, next_iteration, exit_loop };
  struct Loop;
  class SavedSlots;

  // Most operands are names and constants, so those take no call.
  Value evaluate(const Node& node) {
    if (node.kind == Kind::name) return slots_[node.slot];
    return node.kind == Kind::constant ? node.value : compute(node);
  }
  Value compute(const Node& node);
  bool is_true(const Node& node);
  bool compare_all(const Node& node);
  Value attribute_of(Value object, const Node& node);
  Value collection(const Node& node);
  Value add_all(const Node& node, bool is_output);
  void write(const Node& node);

  Flow execute_block(const Node& block);
  Flow execute(const Node& node);
  void assign(const Node& target, Value value);

  Flow run_loop(const Node& node, Value items, uint32_t depth);
  bool has_item(Loop& loop, size_t index);
  Value loop_attribute(Value object, std::string_view name);
  Value call_loop(Value object, const Arguments& arguments);

  template <class Use>
  Value with_arguments(const Node& node, Use use);
  Arguments gather_arguments(std::span<const Node> nodes);
  Value apply(const Node& node);
  Value call(const Node& node);
  Value call_macro(const Node& macro, const Arguments& arguments);
  void bind_parameters(const Node& macro, const Arguments& arguments);

  std::vector<Value> slots_;
  std::vector<Value> saved_slots_;
  uint32_t line_ = 0;
};

/// Keeps the variables of a macro or recursive loop during a call of it, and counts the depth.
class Interpreter::SavedSlots {
 public:
  SavedSlots(Interpreter& interpreter, const Node& node);
  SavedSlots(const SavedSlots&) = delete;
  SavedSlots& operator=(const SavedSlots&) = delete;
  ~SavedSlots();

 private:
  Runtime::Nesting nesting_;
  std::span<Value> slots_;
  std::vector<Value>& saved_;
};

}  // namespace tokenmill::jinja
