// Gives every variable a slot, by Jinja's rules of scope. A name that a scope assigns anywhere is
// that scope's own throughout, and starts as a copy of the outer one. So a `set` in a loop lasts
// for one iteration. An `if` is no scope.

#include <algorithm>
#include <map>
#include <span>

#include "jinja/syntax/tree.hpp"

namespace tokenmill::jinja {
namespace {

bool reads_name(const Node& node, std::string_view name) {
  if (node.kind == Node::Kind::name && node.value.text() == name) return true;
  return std::ranges::any_of(node.children,
                             [&](const Node& child) { return reads_name(child, name); });
}

class Scope {
 public:
  Scope(Tree& tree, const Scope* outer) : tree_(tree), outer_(outer) {}

  /// Resolves a block of statements that is this scope's body.
  void resolve_body(Node& block) {
    note(block, false);
    block.copies = copies_;
    resolve(block);
  }

 private:
  using Kind = Node::Kind;

  struct Variable {
    Slot slot;
    bool is_own;
  };

  Slot add_slot(Value initial) {
    tree_.slots.push_back(initial);
    return next_slot() - 1;
  }
  [[nodiscard]] Slot next_slot() const { return static_cast<Slot>(tree_.slots.size()); }

  Slot input(std::string_view name) {
    const auto [entry, is_new] = tree_.inputs.try_emplace(name);
    if (is_new) entry->second = add_slot(find_global(name));
    return entry->second;
  }

  [[nodiscard]] Slot find(std::string_view name) const {
    if (const auto found = variables_.find(name); found != variables_.end()) {
      return found->second.slot;
    }
    return outer_ != nullptr ? outer_->find(name) : kNoSlot;
  }

  Slot declare(std::string_view name) {
    return (variables_[name] = {add_slot(Value::undefined(name)), true}).slot;
  }

  void declare_all(Node& target) {
    if (target.kind == Kind::name) target.slot = declare(target.value.text());
    for (Node& child : target.children) declare_all(child);
  }

  void note_assignment(const Node& target, bool is_conditional) {
    if (target.kind == Kind::attribute) return note(target, is_conditional);
    for (const Node& child : target.children) note_assignment(child, is_conditional);
    if (target.kind != Kind::name) return;
    const std::string_view name = target.value.text();
    if (const auto own = variables_.find(name); own != variables_.end() && own->second.is_own)
      return;
    Slot from = find(name);
    if (from == kNoSlot) from = is_conditional ? input(name) : add_slot(Value::undefined(name));
    copies_.push_back({declare(name), from});
  }

  // Calls `visit` for the children that are evaluated in this scope.
  template <class Parent, class Visit>
  static void for_each_own_child(Parent& node, Visit visit) {
    if (node.kind == Kind::loop) {
      visit(node.children[Node::kItems]);
    } else if (node.kind == Kind::with) {
      for (size_t i = 1; i < node.children.size(); i += 2) visit(node.children[i]);
    } else if (node.kind != Kind::macro && node.kind != Kind::capture &&
               node.kind != Kind::generation) {
      for (auto& child : node.children) visit(child);
    }
  }

  // The first pass finds the names that this scope reads and assigns.
  void note(const Node& node, bool is_conditional) {
    if (node.kind == Kind::assignment) {
      note(node.children[1], is_conditional);
      note_assignment(node.children[0], is_conditional);
    } else if (node.kind != Kind::name) {
      for_each_own_child(node, [&](const Node& child) {
        note(child, is_conditional || node.kind == Kind::branch);
      });
    } else if (const std::string_view name = node.value.text(); find(name) == kNoSlot) {
      variables_[name] = {input(name), false};
    }
  }

  // The second pass sets the slots, and goes into the inner scopes.
  void resolve(Node& node) {
    for_each_own_child(node, [&](Node& child) { resolve(child); });
    if (node.kind == Kind::name) node.slot = find(node.value.text());
    node.first_slot = next_slot();
    if (node.kind == Kind::loop) resolve_loop(node);
    if (node.kind == Kind::macro) Scope(tree_, this).resolve_macro(node);
    if (node.kind == Kind::with || node.kind == Kind::capture || node.kind == Kind::generation) {
      Scope inner(tree_, this);
      for (size_t i = 0; i + 1 < node.children.size(); i += 2) inner.declare_all(node.children[i]);
      inner.resolve_body(node.children.back());
    }
    node.end_slot = next_slot();
  }

  void resolve_loop(Node& loop) {
    Scope body(tree_, this);
    body.declare_all(loop.children[Node::kTarget]);
    if (reads_name(loop.children[Node::kBody], "loop")) loop.slot = body.declare("loop");
    body.resolve_body(loop.children[Node::kBody]);
    Scope(tree_, this).resolve_body(loop.children[Node::kElse]);
    if (loop.children.size() <= Node::kFilter) return;
    Scope filter(tree_, this);
    filter.declare_all(loop.children[Node::kFilterTarget]);
    filter.resolve_body(loop.children[Node::kFilter]);
  }

  void resolve_macro(Node& macro) {
    Node& body = macro.children.back();
    const std::span<Node> parameters(macro.children.data(), &body);
    for (Node& parameter : parameters) parameter.slot = declare(parameter.value.text());
    const auto declare_if_read = [&](std::string_view name) {
      return !variables_.contains(name) && reads_name(body, name) ? declare(name) : kNoSlot;
    };
    macro.varargs = declare_if_read("varargs");
    macro.kwargs = declare_if_read("kwargs");
    macro.caller = declare_if_read("caller");
    for (const Node& parameter : parameters) {
      for (const Node& fallback : parameter.children) note(fallback, false);
    }
    for (Node& parameter : parameters) {
      for (Node& fallback : parameter.children) resolve(fallback);
    }
    resolve_body(body);
  }

  Tree& tree_;
  const Scope* outer_;
  std::map<std::string_view, Variable> variables_;
  std::vector<Node::Copy> copies_;
};

}  // namespace

void resolve_names(Tree& tree) { Scope(tree, nullptr).resolve_body(tree.root); }

}  // namespace tokenmill::jinja
