#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "jinja/builtins/builtins.hpp"
#include "jinja/runtime/operators.hpp"

namespace tokenmill::jinja {

/// The number of a variable. Names are resolved when the template is loaded.
using Slot = uint32_t;
inline constexpr Slot kNoSlot = UINT32_MAX;

/// One expression or statement. The comments list the children.
struct Node {
  enum class Kind : uint8_t {
    constant,
    name,
    list,           // items
    tuple,          // items
    dict,           // key, value, ...
    attribute,      // object; `value` is the name
    item,           // object, key
    slice,          // object, start, stop, step
    call,           // callee, arguments
    filter,         // operand, arguments
    test,           // operand, arguments
    keyword,        // the argument; `value` is its name
    spread,         // the argument after *
    spread_named,   // the argument after **
    negation,       // operand
    both,           // left, right
    either,         // left, right
    conditional,    // condition, then, perhaps else
    sum,            // the operands of +
    concatenation,  // the operands of ~
    arithmetic,     // left, right
    comparison,     // first, then an `operand` for each operator
    operand,        // the right side of `op`
    capture,        // a block, whose output is the value
    macro,          // a name for each parameter with its default as a child, then a block

    output,      // expression
    block,       // statements
    branch,      // condition, block, ..., perhaps an else block
    loop,        // see LoopPart
    assignment,  // target, expression
    with,        // target, expression, ..., block
    generation,  // block
    exit_loop,
    next_iteration,
  };

  enum LoopPart : uint8_t { kTarget, kItems, kBody, kElse, kFilterTarget, kFilter };

  /// A variable of a block starts as a copy of the one that it hides.
  struct Copy {
    Slot to;
    Slot from;
  };

  Kind kind = Kind::constant;
  Operator op = Operator::add;
  bool is_recursive = false;
  /// The depth of the tree below, counting this node.
  uint16_t height = 1;
  uint32_t line = 0;
  /// Of a name. Of a loop: its `loop` variable, if that is used.
  Slot slot = kNoSlot;
  /// Of a constant, or the name of something.
  Value value;
  std::vector<Node> children;
  /// Of a filter or test. Null if that is not implemented.
  Function function = nullptr;
  /// Of an attribute.
  const Methods* methods = nullptr;
  /// Of a block.
  std::vector<Copy> copies;
  /// Of a macro or loop: the slots of all its variables, which a recursive call must restore.
  Slot first_slot = 0;
  Slot end_slot = 0;
  /// Of a macro that uses these names.
  Slot varargs = kNoSlot;
  Slot kwargs = kNoSlot;
  Slot caller = kNoSlot;
};

struct Tree {
  Node root;
  /// The text of all names and constants.
  std::deque<std::string> strings;
  /// What each slot holds before a render.
  std::vector<Value> slots;
  /// The variables that the template takes from its caller.
  std::map<std::string_view, Slot> inputs;
  bool has_generation_tag = false;
};

/// These throw SyntaxError.
void parse_template(std::string_view source, Tree& tree);
void resolve_names(Tree& tree);

}  // namespace tokenmill::jinja
