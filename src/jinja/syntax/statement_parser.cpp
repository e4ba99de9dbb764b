#include <algorithm>
#include <initializer_list>
#include <utility>

#include "core/utf8.hpp"
#include "jinja/syntax/expression_parser.hpp"

namespace tokenmill::jinja {
namespace {

class StatementParser : private ExpressionParser {
 public:
  StatementParser(std::string_view source, Tree& tree) : ExpressionParser(source, tree) {}

  /// Stops at the name of the first tag that is one of `ends`, or at the end if there are none.
  Node block(std::initializer_list<std::string_view> ends) {
    const Level level(*this);
    Node node = make(Kind::block);
    while (peek().kind != Token::Kind::end) {
      const Token& token = take();
      if (token.kind == Token::Kind::text) {
        add_child(node, make(Kind::output, leaf(Kind::constant, keep(token.text))));
      } else if (token.kind == Token::Kind::output_begin) {
        add_child(node, make(Kind::output, expressions()));
        expect("}}");
      } else if (std::ranges::any_of(ends, [&](std::string_view end) { return is_at(end); })) {
        return node;
      } else {
        add_child(node, statement());
        expect("%}");
      }
      node.children.back().line = token.line;
    }
    if (ends.size() > 0) fail_expecting(fmt::format("\"{}\"", *std::rbegin(ends)));
    return node;
  }

 private:
  Node expressions() { return items(&StatementParser::expression); }

  // The rest of the current tag, and the statements up to one of `ends`.
  Node body(std::initializer_list<std::string_view> ends) {
    accept(":");
    expect("%}");
    return block(ends);
  }

  // A body whose output is used as a value, so that it cannot leave a loop around it.
  Node closed_body(std::string_view end) {
    const bool was_in_loop = std::exchange(is_in_loop_, false);
    Node node = body({end});
    is_in_loop_ = was_in_loop;
    take();
    return node;
  }

  Node statement() {
    const std::string_view tag = expect_name().text();
    if (tag == "if") return branch();
    if (tag == "for") return loop();
    if (tag == "set") return assignment();
    if (tag == "macro") return macro();
    if (tag == "call") return call_block();
    if (tag == "with") return with();
    if (tag == "print") return make(Kind::output, expressions());
    if (tag == "filter") return make(Kind::output, filtered_body(true, "endfilter"));
    if (tag == "generation") {
      tree_.has_generation_tag = true;
      return make(Kind::generation, closed_body("endgeneration"));
    }
    if (tag == "break" || tag == "continue") {
      if (!is_in_loop_) fail(fmt::format("\"{}\" is not directly inside a loop", tag));
      return make(tag == "break" ? Kind::exit_loop : Kind::next_iteration);
    }
    const bool is_stray = tag.starts_with("end") || tag == "else" || tag == "elif";
    fail(fmt::format("the tag \"{}\" is {}", printable(tag.substr(0, 40)),
                     is_stray ? "out of place" : "not implemented"));
  }

  Node branch() {
    Node node = make(Kind::branch);
    do {
      add_child(node, items(&StatementParser::disjunction));
      add_child(node, body({"elif", "else", "endif"}));
    } while (accept("elif"));
    if (accept("else")) add_child(node, body({"endif"}));
    take();
    return node;
  }

  void check_target(const Node& node) const {
    if (node.kind != Kind::name && node.kind != Kind::tuple) fail("that cannot be assigned to");
    for (const Node& child : node.children) check_target(child);
  }

  // A name, a namespace's attribute, or a tuple of targets.
  Node target(bool takes_attributes) {
    const auto one = [&] {
      Node node = primary();
      check_target(node);
      if (!takes_attributes || node.kind != Kind::name || !accept(".")) return node;
      node = make(Kind::attribute, std::move(node));
      node.value = expect_name();
      return node;
    };
    Node node = one();
    if (is_at(",")) node = make(Kind::tuple, std::move(node));
    while (accept(",")) add_child(node, one());
    return node;
  }

  Node loop() {
    Node node = make(Kind::loop, target(false));
    expect("in");
    add_child(node, items(&StatementParser::disjunction));
    const bool has_filter = accept("if");
    Node condition = has_filter ? expression() : Node();
    node.is_recursive = accept("recursive");
    const bool was_in_loop = std::exchange(is_in_loop_, true);
    add_child(node, body({"else", "endfor"}));
    is_in_loop_ = was_in_loop && !node.is_recursive;
    add_child(node, accept("else") ? body({"endfor"}) : make(Kind::block));
    is_in_loop_ = was_in_loop;
    take();
    if (has_filter) {
      add_child(node, node.children[Node::kTarget]);
      add_child(node, std::move(condition));
    }
    return node;
  }

  // Any filters, and then the body that they apply to.
  Node filtered_body(bool starts_with_filter, std::string_view end) {
    Node node = make(Kind::capture);
    for (bool is_first = starts_with_filter; is_first || accept("|"); is_first = false) {
      node = filter(std::move(node));
    }
    Node inner = closed_body(end);
    Node* next = &node;
    for (; next->kind != Kind::capture; next = &next->children.front()) {
      next->height = static_cast<uint16_t>(next->height + inner.height);
    }
    add_child(*next, std::move(inner));
    return node;
  }

  Node assignment() {
    Node node = make(Kind::assignment, target(true));
    add_child(node, accept("=") ? expressions() : filtered_body(false, "endset"));
    return node;
  }

  Node with() {
    Node node = make(Kind::with);
    while (!is_at("%}")) {
      if (!node.children.empty()) expect(",");
      add_child(node, target(false));
      expect("=");
      add_child(node, expression());
    }
    add_child(node, body({"endwith"}));
    take();
    return node;
  }

  void read_parameters(Node& macro) {
    expect("(");
    while (!accept(")")) {
      if (!macro.children.empty()) expect(",");
      Node parameter = leaf(Kind::name, expect_name());
      if (accept("=")) add_child(parameter, expression());
      add_child(macro, std::move(parameter));
    }
  }

  Node macro() {
    const Value name = expect_name();
    Node node = leaf(Kind::macro, name);
    read_parameters(node);
    add_child(node, closed_body("endmacro"));
    return make(Kind::assignment, leaf(Kind::name, name), std::move(node));
  }

  // It becomes a call with one more argument: its body, as the macro "caller".
  Node call_block() {
    Node caller = leaf(Kind::macro, Value::of_text("caller"));
    if (is_at("(")) read_parameters(caller);
    Node call = expression();
    if (call.kind != Kind::call) fail_expecting("a call");
    add_child(caller, closed_body("endcall"));
    Node keyword = leaf(Kind::keyword, caller.value);
    add_child(keyword, std::move(caller));
    add_child(call, std::move(keyword));
    return make(Kind::output, std::move(call));
  }

  bool is_in_loop_ = false;
};

}  // namespace

void parse_template(std::string_view source, Tree& tree) {
  tree.root = StatementParser(source, tree).block({});
}

}  // namespace tokenmill::jinja
