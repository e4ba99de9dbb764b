#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "jinja/syntax/lexer.hpp"
#include "jinja/syntax/tree.hpp"

namespace tokenmill::jinja {

/// Recursive descent over Jinja's expressions, with its precedence. Throws SyntaxError.
class ExpressionParser {
 protected:
  using Kind = Node::Kind;

  /// Bounds the recursion of the parser, for as long as it lives.
  class Level {
   public:
    explicit Level(ExpressionParser& parser);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --parser_.depth_; }

   private:
    ExpressionParser& parser_;
  };

  ExpressionParser(std::string_view source, Tree& tree) : tree_(tree), tokens_(tokenize(source)) {}

  Node expression();
  /// An expression without "if", which a for loop and an if statement use for themselves.
  Node disjunction();
  /// One `item`, or a tuple of several with no brackets around them.
  Node items(Node (ExpressionParser::*item)());
  Node primary();
  /// One filter, after its bar.
  Node filter(Node operand);

  [[nodiscard]] const Token& peek(size_t ahead = 0) const;
  const Token& take();
  /// Whether that token is the name or symbol `word`.
  [[nodiscard]] bool is_at(std::string_view word, size_t ahead = 0) const;
  bool accept(std::string_view word);
  void expect(std::string_view word);
  Value expect_name();
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_expecting(std::string_view wanted) const;

  /// A string that lasts as long as the tree.
  Value keep(std::string_view text);
  void add_child(Node& parent, Node child) const;
  [[nodiscard]] Node leaf(Kind kind, Value value) const;

  template <class... Children>
  [[nodiscard]] Node make(Kind kind, Children... children) const {
    Node node = leaf(kind, {});
    (add_child(node, std::move(children)), ...);
    return node;
  }

  Tree& tree_;

 private:
  Node conjunction();
  Node negation();
  Node comparison();
  Node sum();
  Node concatenation();
  Node product();
  Node power();
  Node unary(bool takes_filters);
  Node number();
  Node collection(Kind kind, std::string_view closing);
  Node postfix(Node node);
  Node member(Node object, Value name);
  Node subscript(Node object);
  Node test(Node operand);
  Node with_arguments(Node call);
  [[nodiscard]] Node arithmetic(Operator op, Node left, Node right) const;

  std::vector<Token> tokens_;
  size_t next_ = 0;
  size_t depth_ = 0;
};

}  // namespace tokenmill::jinja
