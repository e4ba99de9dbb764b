#include "jinja/syntax/expression_parser.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string>

#include "core/utf8.hpp"

namespace tokenmill::jinja {
namespace {

constexpr size_t kMaxParserDepth = 100;
constexpr size_t kMaxTreeHeight = 200;

constexpr auto kComparisons = std::to_array<std::pair<std::string_view, Operator>>({
    {"==", Operator::equal},
    {"!=", Operator::not_equal},
    {"<", Operator::less},
    {"<=", Operator::less_or_equal},
    {">", Operator::greater},
    {">=", Operator::greater_or_equal},
    {"in", Operator::in},
});

constexpr auto kProducts = std::to_array<std::pair<std::string_view, Operator>>({
    {"*", Operator::multiply},
    {"/", Operator::divide},
    {"//", Operator::floor_divide},
    {"%", Operator::modulo},
});

}  // namespace

ExpressionParser::Level::Level(ExpressionParser& parser) : parser_(parser) {
  if (parser.depth_ == kMaxParserDepth) parser.fail("it is nested too deeply");
  ++parser.depth_;
}

const Token& ExpressionParser::peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& ExpressionParser::take() {
  const Token& token = peek();
  ++next_;
  return token;
}

bool ExpressionParser::is_at(std::string_view word, size_t ahead) const {
  const Token& token = peek(ahead);
  return token.kind != Token::Kind::string && token.kind != Token::Kind::text && token.text == word;
}

bool ExpressionParser::accept(std::string_view word) {
  if (!is_at(word)) return false;
  take();
  return true;
}

void ExpressionParser::expect(std::string_view word) {
  if (!accept(word)) fail_expecting(fmt::format("\"{}\"", word));
}

Value ExpressionParser::expect_name() {
  if (peek().kind != Token::Kind::name) fail_expecting("a name");
  return keep(take().text);
}

void ExpressionParser::fail(std::string_view cause) const {
  throw SyntaxError("line {}: {}", peek().line, cause);
}

void ExpressionParser::fail_expecting(std::string_view wanted) const {
  if (peek().kind == Token::Kind::end) fail(fmt::format("it ends where {} is expected", wanted));
  fail(fmt::format("\"{}\" stands where {} is expected", printable(peek().text.substr(0, 40)),
                   wanted));
}

Value ExpressionParser::keep(std::string_view text) {
  return Value::of_text(tree_.strings.emplace_back(text));
}

void ExpressionParser::add_child(Node& parent, Node child) const {
  if (child.height >= kMaxTreeHeight) fail("it is nested too deeply");
  parent.height = std::max(parent.height, static_cast<uint16_t>(child.height + 1));
  parent.children.push_back(std::move(child));
}

Node ExpressionParser::leaf(Kind kind, Value value) const {
  Node node;
  node.kind = kind;
  node.line = peek().line;
  node.value = value;
  return node;
}

Node ExpressionParser::arithmetic(Operator op, Node left, Node right) const {
  Node node = make(Kind::arithmetic, std::move(left), std::move(right));
  node.op = op;
  return node;
}

Node ExpressionParser::items(Node (ExpressionParser::*item)()) {
  Node first = (this->*item)();
  if (!is_at(",")) return first;
  Node tuple = make(Kind::tuple, std::move(first));
  while (accept(",") && !is_at(")") && !is_at("}}") && !is_at("%}")) {
    add_child(tuple, (this->*item)());
  }
  return tuple;
}

Node ExpressionParser::expression() {
  const Level level(*this);
  Node node = disjunction();
  while (accept("if")) {
    node = make(Kind::conditional, disjunction(), std::move(node));
    if (accept("else")) add_child(node, expression());
  }
  return node;
}

Node ExpressionParser::disjunction() {
  Node node = conjunction();
  while (accept("or")) node = make(Kind::either, std::move(node), conjunction());
  return node;
}

Node ExpressionParser::conjunction() {
  Node node = negation();
  while (accept("and")) node = make(Kind::both, std::move(node), negation());
  return node;
}

Node ExpressionParser::negation() {
  if (!accept("not")) return comparison();
  const Level level(*this);
  return make(Kind::negation, negation());
}

Node ExpressionParser::comparison() {
  const auto take_operator = [&]() -> std::optional<Operator> {
    for (const auto& [word, op] : kComparisons) {
      if (accept(word)) return op;
    }
    if (is_at("in", 1) && accept("not") && accept("in")) return Operator::not_in;
    return {};
  };
  Node node = sum();
  std::optional<Operator> op = take_operator();
  if (op) node = make(Kind::comparison, std::move(node));
  for (; op; op = take_operator()) {
    add_child(node, make(Kind::operand, sum()));
    node.children.back().op = *op;
  }
  return node;
}

Node ExpressionParser::sum() {
  Node node = concatenation();
  while (true) {
    if (accept("+")) {
      if (node.kind != Kind::sum) node = make(Kind::sum, std::move(node));
      add_child(node, concatenation());
    } else if (accept("-")) {
      node = arithmetic(Operator::subtract, std::move(node), concatenation());
    } else {
      return node;
    }
  }
}

Node ExpressionParser::concatenation() {
  Node node = product();
  if (is_at("~")) node = make(Kind::concatenation, std::move(node));
  while (accept("~")) add_child(node, product());
  return node;
}

Node ExpressionParser::product() {
  Node node = power();
  while (true) {
    const auto* const found =
        std::ranges::find_if(kProducts, [&](const auto& row) { return accept(row.first); });
    if (found == kProducts.end()) return node;
    node = arithmetic(found->second, std::move(node), power());
  }
}

Node ExpressionParser::power() {
  Node node = unary(true);
  while (accept("**")) node = arithmetic(Operator::power, std::move(node), unary(true));
  return node;
}

Node ExpressionParser::unary(bool takes_filters) {
  Node node;
  if (is_at("-") || is_at("+")) {
    const Level level(*this);
    const int64_t sign = take().text == "-" ? -1 : 1;
    node = unary(false);
    if (node.kind == Kind::constant && node.value.is(Type::integer)) {
      node.value.integer *= sign;
    } else {
      // Subtracting zero refuses all but numbers, and keeps the sign of a float's zero.
      node = arithmetic(Operator::subtract, std::move(node),
                        leaf(Kind::constant, Value::of_integer(0)));
      node = arithmetic(Operator::multiply, std::move(node),
                        leaf(Kind::constant, Value::of_integer(sign)));
    }
  } else {
    node = primary();
  }
  node = postfix(std::move(node));
  while (takes_filters) {
    if (accept("|")) {
      node = filter(std::move(node));
    } else if (accept("is")) {
      node = test(std::move(node));
    } else if (is_at("(")) {
      node = with_arguments(make(Kind::call, std::move(node)));
    } else {
      break;
    }
  }
  return node;
}

Node ExpressionParser::number() {
  if (peek().kind == Token::Kind::real) {
    return leaf(Kind::constant, Value::of_real(std::strtod(take().text.c_str(), nullptr)));
  }
  std::string_view digits = peek().text;
  int base = 10;
  for (const auto& [prefix, own] : {std::pair{"0x", 16}, {"0o", 8}, {"0b", 2}}) {
    if (digits.starts_with(prefix)) base = own;
  }
  if (base != 10) digits.remove_prefix(2);
  int64_t value = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error == std::errc::result_out_of_range) fail("integers beyond 64 bits are not implemented");
  if (error != std::errc() || end != digits.data() + digits.size()) fail_expecting("a number");
  take();
  return leaf(Kind::constant, Value::of_integer(value));
}

Node ExpressionParser::primary() {
  const Token::Kind kind = peek().kind;
  if (kind == Token::Kind::integer || kind == Token::Kind::real) return number();
  if (kind == Token::Kind::string) {
    std::string text;
    while (peek().kind == Token::Kind::string) text += take().text;
    return leaf(Kind::constant, keep(text));
  }
  if (accept("true") || accept("True")) return leaf(Kind::constant, Value::of_bool(true));
  if (accept("false") || accept("False")) return leaf(Kind::constant, Value::of_bool(false));
  if (accept("none") || accept("None")) return leaf(Kind::constant, Value::none());
  if (kind == Token::Kind::name) return leaf(Kind::name, expect_name());
  if (accept("[")) return collection(Kind::list, "]");
  if (accept("{")) return collection(Kind::dict, "}");
  if (!accept("(")) fail_expecting("an expression");
  Node inner = is_at(")") ? make(Kind::tuple) : items(&ExpressionParser::expression);
  expect(")");
  return inner;
}

Node ExpressionParser::collection(Kind kind, std::string_view closing) {
  Node node = make(kind);
  while (!is_at(closing)) {
    add_child(node, expression());
    if (kind == Kind::dict) {
      expect(":");
      add_child(node, expression());
    }
    if (!accept(",")) break;
  }
  expect(closing);
  return node;
}

Node ExpressionParser::postfix(Node node) {
  while (true) {
    if (accept(".")) {
      node = peek().kind == Token::Kind::integer ? make(Kind::item, std::move(node), number())
                                                 : member(std::move(node), expect_name());
    } else if (accept("[")) {
      node = subscript(std::move(node));
      expect("]");
    } else if (is_at("(")) {
      node = with_arguments(make(Kind::call, std::move(node)));
    } else {
      return node;
    }
  }
}

Node ExpressionParser::member(Node object, Value name) {
  Node node = make(Kind::attribute, std::move(object));
  node.value = name;
  node.methods = find_methods(name.text());
  return node;
}

Node ExpressionParser::subscript(Node object) {
  const auto bound = [&] {
    return is_at(":") || is_at("]") ? leaf(Kind::constant, Value::none()) : expression();
  };
  Node key = is_at(":") ? bound() : items(&ExpressionParser::expression);
  if (accept(":")) {
    Node node = make(Kind::slice, std::move(object), std::move(key), bound());
    add_child(node, accept(":") ? bound() : leaf(Kind::constant, Value::none()));
    return node;
  }
  // a['b'] is a.b, unless b is the name of a method.
  if (key.kind == Kind::constant && key.value.is_string() &&
      find_methods(key.value.text()) == nullptr) {
    return member(std::move(object), key.value);
  }
  return make(Kind::item, std::move(object), std::move(key));
}

Node ExpressionParser::filter(Node operand) {
  Node node = make(Kind::filter, std::move(operand));
  node.value = expect_name();
  node.function = find_filter(node.value.text());
  return is_at("(") ? with_arguments(std::move(node)) : std::move(node);
}

Node ExpressionParser::test(Node operand) {
  const bool is_negated = accept("not");
  Node node = make(Kind::test, std::move(operand));
  node.value = expect_name();
  node.function = find_test(node.value.text());
  const bool is_at_word = peek().kind >= Token::Kind::name && peek().kind <= Token::Kind::real;
  if (is_at("(")) {
    node = with_arguments(std::move(node));
  } else if (is_at("is")) {
    fail("tests cannot be chained");
  } else if ((is_at_word || is_at("[") || is_at("{")) && !is_at("else") && !is_at("or") &&
             !is_at("and")) {
    add_child(node, postfix(primary()));
  }
  return is_negated ? make(Kind::negation, std::move(node)) : std::move(node);
}

Node ExpressionParser::with_arguments(Node call) {
  expect("(");
  bool has_named = false;
  while (!is_at(")")) {
    if (accept("*")) {
      add_child(call, make(Kind::spread, expression()));
    } else if (accept("**")) {
      add_child(call, make(Kind::spread_named, expression()));
      has_named = true;
    } else if (is_at("=", 1)) {
      Node keyword = leaf(Kind::keyword, expect_name());
      take();
      add_child(keyword, expression());
      add_child(call, std::move(keyword));
      has_named = true;
    } else {
      if (has_named) fail("an argument without a name follows one with a name");
      add_child(call, expression());
    }
    if (!accept(",")) break;
  }
  expect(")");
  return call;
}

}  // namespace tokenmill::jinja
