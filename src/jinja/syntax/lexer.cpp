#include "jinja/syntax/lexer.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "core/utf8.hpp"
#include "jinja/errors.hpp"
#include "jinja/runtime/characters.hpp"

namespace tokenmill::jinja {
namespace {

// Many times those of the largest known template. It bounds the memory of the syntax tree.
constexpr size_t kMaxTokens = 30'000;

// Every line end becomes LF, and one at the very end is removed.
std::string with_plain_line_ends(std::string_view source) {
  std::string text;
  for (size_t i = 0; i < source.size(); ++i) {
    if (!source.substr(i).starts_with("\r\n")) text += source[i] == '\r' ? '\n' : source[i];
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source), rest_(source) {}

  std::vector<Token> run() {
    while (!rest_.empty()) {
      size_t at = rest_.find('{');
      while (at != std::string_view::npos && !is_tag(rest_.substr(at)))
        at = rest_.find('{', at + 1);
      add_text(std::min(at, rest_.size()));
      if (!rest_.empty()) read_tag();
    }
    add(Kind::end, "");
    return std::move(tokens_);
  }

 private:
  using Kind = Token::Kind;

  static bool is_tag(std::string_view text) {
    return text.starts_with("{{") || text.starts_with("{%") || text.starts_with("{#");
  }

  // What follows the name, if `tag` starts a block that has only that name.
  static std::optional<std::string_view> after_bare_block(std::string_view tag,
                                                          std::string_view name) {
    if (!tag.starts_with("{%")) return {};
    tag.remove_prefix(tag.starts_with("{%-") || tag.starts_with("{%+") ? 3 : 2);
    tag = without_leading_space(tag);
    if (!tag.starts_with(name)) return {};
    tag = without_leading_space(tag.substr(name.size()));
    const bool ends = tag.starts_with("%}") || tag.starts_with("-%}") || tag.starts_with("+%}");
    return ends ? std::optional(tag) : std::nullopt;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw SyntaxError("line {}: {}", line_, cause);
  }

  std::string_view skip(size_t size) {
    const std::string_view skipped = rest_.substr(0, size);
    line_ += static_cast<uint32_t>(std::ranges::count(skipped, '\n'));
    rest_.remove_prefix(skipped.size());
    return skipped;
  }
  void skip_to(std::string_view rest) { skip(rest_.size() - rest.size()); }
  bool accept(std::string_view text) {
    return rest_.starts_with(text) && !skip(text.size()).empty();
  }

  void add(Kind kind, std::string_view text) {
    if (tokens_.size() == kMaxTokens) fail("it has over 30,000 words and symbols");
    tokens_.push_back({kind, line_, std::string(text)});
  }

  // The text before a tag, without the white space that the tag strips.
  void add_text(size_t size) {
    std::string_view text = rest_.substr(0, size);
    const std::string_view tag = rest_.substr(size);
    const char sign = tag.size() > 2 ? tag[2] : ' ';
    if (sign == '-') {
      text = without_trailing_space(text);
    } else if (!tag.empty() && sign != '+' && !tag.starts_with("{{")) {
      const size_t line_start = text.rfind('\n') + 1;
      const size_t done = source_.size() - rest_.size();
      if ((line_start > 0 || done == 0 || source_[done - 1] == '\n') &&
          without_leading_space(text.substr(line_start)).empty()) {
        text = text.substr(0, line_start);
      }
    }
    if (!text.empty()) add(Kind::text, text);
    skip(size);
  }

  // `closing` is "}}", "%}" or "#}". Also skips the white space that the tag strips.
  bool accept_closing(const std::string& closing, bool trims_line_end) {
    if (accept('-' + closing)) {
      skip_to(without_leading_space(rest_));
    } else if (accept(closing)) {
      if (trims_line_end) accept("\n");
    } else {
      return trims_line_end && accept('+' + closing);
    }
    return true;
  }

  void read_tag() {
    if (const auto after = after_bare_block(rest_, "raw")) return read_raw(*after);
    const char type = skip(2)[1];
    if (!accept("-")) accept("+");
    if (type == '#') return skip_comment();
    add(type == '%' ? Kind::block_begin : Kind::output_begin, "");
    // A closing brace inside brackets belongs to a dict.
    for (int depth = 0;;) {
      skip_to(without_leading_space(rest_));
      if (rest_.empty()) fail("a tag is not closed");
      if (depth <= 0 && accept_closing(type == '%' ? "%}" : "}}", type == '%')) break;
      depth += read_token();
    }
    add(type == '%' ? Kind::block_end : Kind::output_end, type == '%' ? "%}" : "}}");
  }

  void skip_comment() {
    const size_t end = rest_.find("#}");
    if (end == std::string_view::npos) fail("a comment is not closed");
    skip(end > 0 && (rest_[end - 1] == '-' || rest_[end - 1] == '+') ? end - 1 : end);
    accept_closing("#}", true);
  }

  void read_raw(std::string_view after_name) {
    skip_to(after_name);
    if (!accept_closing("%}", false)) fail("\"raw\" cannot end with a plus sign");
    for (size_t at = 0; (at = rest_.find("{%", at)) != std::string_view::npos; ++at) {
      if (const auto after = after_bare_block(rest_.substr(at), "endraw")) {
        add_text(at);
        skip_to(*after);
        accept_closing("%}", true);
        return;
      }
    }
    fail(R"("raw" has no "endraw")");
  }

  // Returns by how much it changes the depth of brackets.
  int read_token() {
    const char first = rest_.front();
    if (first == '"' || first == '\'') {
      read_string();
    } else if (is_ascii_digit(first)) {
      read_number();
    } else if (const size_t size = name_length(); size > 0) {
      add(Kind::name, skip(size));
    } else {
      constexpr std::array<std::string_view, 6> kPairs{"//", "**", "==", "!=", "<=", ">="};
      const bool is_pair = std::ranges::find(kPairs, rest_.substr(0, 2)) != kPairs.end();
      if (!is_pair && std::string_view("+-*/%~[](){}<>=.:|,").find(first) == std::string::npos) {
        fail(fmt::format("\"{}\" is unexpected",
                         printable(rest_.substr(0, character_length(first)))));
      }
      add(Kind::symbol, skip(is_pair ? 2 : 1));
    }
    if (first == '(' || first == '[' || first == '{') return 1;
    return first == ')' || first == ']' || first == '}' ? -1 : 0;
  }

  [[nodiscard]] size_t name_length() const {
    for (std::string_view rest = rest_; !rest.empty();) {
      const size_t size = rest_.size() - rest.size();
      const char32_t c = take_character(rest);
      if (c != '_' && !is_ascii_digit(c) && !is_letter(c)) return size;
    }
    return rest_.size();
  }

  [[nodiscard]] bool has_digit_at(size_t at) const {
    return at < rest_.size() && is_ascii_digit(rest_[at]);
  }

  std::string take_digits(std::string_view set) {
    std::string digits(skip(rest_.find_first_not_of(set)));
    std::erase(digits, '_');
    return digits;
  }

  void read_number() {
    constexpr std::string_view kDigits = "0123456789_";
    const std::string prefix = lowercase_ascii(rest_.substr(0, 2));
    if (prefix == "0x" || prefix == "0o" || prefix == "0b") {
      skip(2);
      return add(Kind::integer, prefix + take_digits("0123456789abcdefABCDEF_"));
    }
    // In "a.0.1", the numbers are indexes.
    const bool is_index = source_[source_.size() - rest_.size() - 1] == '.';
    std::string text = take_digits(kDigits);
    const size_t whole = text.size();
    if (!is_index && rest_.starts_with('.') && has_digit_at(1)) {
      text += skip(1);
      text += take_digits(kDigits);
    }
    if (!is_index && (rest_.starts_with('e') || rest_.starts_with('E'))) {
      const size_t start = rest_.size() > 1 && (rest_[1] == '-' || rest_[1] == '+') ? 2 : 1;
      if (has_digit_at(start)) {
        text += skip(start);
        text += take_digits(kDigits);
      }
    }
    add(text.size() > whole ? Kind::real : Kind::integer, text);
  }

  void read_string() {
    const std::string_view quote = skip(1);
    std::string text;
    while (!accept(quote)) {
      if (rest_.size() < 2) fail("a string is not closed");
      text += accept("\\") ? read_escape() : std::string(skip(1));
    }
    add(Kind::string, text);
  }

  // Python's escapes, after the backslash.
  std::string read_escape() {
    constexpr std::string_view kLetters = "\\'\"abfnrtv";
    constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
    const char letter = rest_.front();
    if (accept("\n")) return "";
    if (letter == 'N') fail("the escape \\N is not implemented");
    if (const size_t at = kLetters.find(letter); at != std::string_view::npos) {
      skip(1);
      return {kMeanings[at]};
    }
    // jinja2 escapes such a character before it decodes, so the backslash is used up.
    if (character_length(letter) > 1) return hex_escape(take_character(rest_));
    const bool is_octal = letter >= '0' && letter <= '7';
    const size_t hex = std::string_view("xuU").find(letter);
    if (!is_octal && hex == std::string_view::npos) return "\\";
    if (!is_octal) skip(1);
    const size_t size = is_octal ? 3 : size_t{2} << hex;
    const std::string_view digits = rest_.substr(0, size);
    uint32_t c = 0;
    const char* const end =
        std::from_chars(digits.data(), digits.data() + digits.size(), c, is_octal ? 8 : 16).ptr;
    if (skip(static_cast<size_t>(end - digits.data())).size() < size && !is_octal) {
      fail("an escape is cut short");
    }
    if (c >= kCodePoints || (c >= 0xD800 && c < 0xE000)) fail("an escape names no character");
    return encode_utf8(c);
  }

  std::string_view source_;
  std::string_view rest_;
  uint32_t line_ = 1;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  if (!is_valid_utf8(source)) throw SyntaxError("it is not saved as UTF-8");
  const std::string text = with_plain_line_ends(source);
  return Lexer(text).run();
}

}  // namespace tokenmill::jinja
