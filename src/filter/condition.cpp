#include "filter/condition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>
#include <utility>

#include "core/letter_case.hpp"
#include "core/utf8.hpp"
#include "input/extra_fields.hpp"
#include "input/json/json_number.hpp"
#include "input/json/json_parser.hpp"

namespace tokenmill {
namespace {

// In the order of Condition::Operator, which puts "<=" before "<".
constexpr std::array<std::string_view, 6> kOperatorSigns{"==", "!=", "<=", ">=", "<", ">"};

[[noreturn]] void throw_bad_form() {
  throw std::invalid_argument(
      "FIELD OP VALUE in quotes, such as 'score >= 3', where OP is ==, !=, <, <=, >, >=, in or not "
      "in");
}

// Also "007", ".5" and "1e5".
bool reads_as_number(std::string_view text) {
  double number = 0;
  const char* const end = text.data() + text.size();
  return !text.empty() && std::from_chars(text.data(), end, number).ptr == end;
}

}  // namespace

Condition::Condition(std::string text) : text_(std::move(text)) {
  const std::string_view all = text_;
  const size_t sign = all.find_first_of("=!<>");
  const size_t in = all.rfind(" in ", std::min(sign, all.find_first_of("\"'")));
  // A field's own name may have the word, as "time in ms" does.
  if (in != all.npos && (sign == all.npos || trimmed(all.substr(in + 4)).starts_with('['))) {
    std::string_view field = trimmed(all.substr(0, in));
    if (field.ends_with(" not")) {
      operator_ = Operator::not_equal;
      field.remove_suffix(4);
    }
    field_ = trimmed(field);
    add_list(trimmed(all.substr(in + 4)));
  } else {
    const std::string_view rest = all.substr(std::min(sign, all.size()));
    const auto* const found =
        std::ranges::find_if(kOperatorSigns, [&](auto name) { return rest.starts_with(name); });
    if (found == kOperatorSigns.end()) throw_bad_form();
    operator_ = static_cast<Operator>(found - kOperatorSigns.begin());
    field_ = trimmed(all.substr(0, sign));
    add_word(trimmed(rest.substr(found->size())));
  }
  if (field_.empty()) throw_bad_form();
  if (is_order() && strings_.empty() && numbers_.empty()) {
    throw std::invalid_argument("a number or a string after <, <=, > or >=");
  }
  std::ranges::sort(strings_);
}

// Commas inside quotes belong to a string.
void Condition::add_list(std::string_view list) {
  if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);
  if (trimmed(list).empty()) throw std::invalid_argument(R"(a list after "in", such as [en, de])");
  size_t start = 0;
  char quote = 0;
  for (size_t at = 0; at < list.size(); ++at) {
    if (quote == '"' && list[at] == '\\') {
      ++at;
    } else if (quote != 0) {
      if (list[at] == quote) quote = 0;
    } else if (list[at] == '"' || list[at] == '\'') {
      quote = list[at];
    } else if (list[at] == ',') {
      add_word(trimmed(list.substr(start, at - start)));
      start = at + 1;
    }
  }
  add_word(trimmed(list.substr(start)));
}

void Condition::add_word(std::string_view word) {
  if (word.empty()) throw_bad_form();
  if (word == "null" || word == "None" || word == "NaN") {
    has_null_ = true;
  } else if (word == "true" || word == "false") {
    booleans_.push_back(word == "true" ? 1 : 0);
  } else if (is_json_number(word) || (word.find('.') != word.npos && reads_as_number(word))) {
    const KeptValue number = number_value(word);
    numbers_.push_back({{number.type, number.bits}, std::string(number.text)});
  } else if (word.front() == '\'' && word.find('\'', 1) == word.size() - 1) {
    strings_.emplace_back(word.substr(1, word.size() - 2));
  } else if (word.find_first_of(" \t\"'[]{}()=<>&|,") == word.npos) {
    strings_.emplace_back(word);
  } else {
    JsonParser parser;
    const FieldValue* const string = word.front() == '"' ? parser.parse(word) : nullptr;
    if (string == nullptr) {
      throw std::invalid_argument(
          "one comparison with a number, a word or a \"quoted string\" (for a list use \"in\", and "
          "for several conditions repeat --where)");
    }
    strings_.emplace_back(string->text);
  }
}

bool Condition::accepts(std::partial_ordering order) const {
  if (operator_ == Operator::less) return std::is_lt(order);
  if (operator_ == Operator::at_most) return std::is_lteq(order);
  return operator_ == Operator::greater ? std::is_gt(order) : std::is_gteq(order);
}

std::optional<bool> Condition::holds(const KeptValue& value) const {
  using enum KeptValue::Type;
  bool is_equal = false;
  if (value.type == null) {
    if (is_order()) return false;
    is_equal = has_null_;
  } else if (value.is_number() && !numbers_.empty()) {
    if (is_order()) return accepts(compare_numbers(value, numbers_.front().view()));
    is_equal = std::ranges::any_of(numbers_, [&](const Number& number) {
      return std::is_eq(compare_numbers(value, number.view()));
    });
  } else if ((value.type == string || value.type == bytes) && !strings_.empty()) {
    if (is_order()) return accepts(value.text <=> std::string_view(strings_.front()));
    is_equal = std::binary_search(strings_.begin(), strings_.end(), value.text, std::less<>());
  } else if (value.type == boolean && !booleans_.empty()) {
    is_equal = std::ranges::count(booleans_, value.bits) > 0;
  } else if (!numbers_.empty() || !strings_.empty() || !booleans_.empty()) {
    return {};
  }
  return is_equal == (operator_ == Operator::equal);
}

std::optional<bool> Condition::holds_for_cell(std::string_view cell) const {
  const std::string_view bare = trimmed(cell);
  if (bare.empty() && (has_null_ || strings_.empty() || is_order())) return holds({});
  if (!numbers_.empty() && (is_json_number(bare) || reads_as_number(bare))) {
    return holds(number_value(bare));
  }
  const bool is_true = is_same_in_any_case(bare, "true");
  if (!booleans_.empty() && (is_true || is_same_in_any_case(bare, "false"))) {
    return holds({KeptValue::Type::boolean, is_true ? 1U : 0U});
  }
  return holds({KeptValue::Type::string, 0, cell});
}

std::string Condition::describe_mismatch(const KeptValue& value) const {
  constexpr size_t kShown = 40;
  KeptValue start = value;
  start.text = value.text.substr(0, character_start(value.text, kShown));
  const char* const wanted =
      !numbers_.empty() ? "a number" : (!strings_.empty() ? "a string" : "a boolean");
  const char* advice = "compare it with a value of its own type";
  if (value.type == KeptValue::Type::string)
    advice = "to compare strings, put the value in double quotes";
  if (value.type == KeptValue::Type::boolean) advice = "compare it with true or false";
  if (value.type == KeptValue::Type::json && !value.is_number()) {
    advice = "name a value inside it, as in a.b or a[0]";
  }
  return fmt::format("field \"{}\" is {} ({}{}), and --where {} compares it with {}; {}",
                     printable(field_), value.kind(), printable(start.to_json()),
                     start.text.size() < value.text.size() ? "..." : "", shell_word(text_), wanted,
                     advice);
}

// "12e345" is more likely an id in hex than a number.
KeptValue value_of_cell(std::string_view cell) {
  if (cell.empty()) return {};
  const bool may_be_hex =
      cell.find_first_of("eE") != cell.npos && cell.find_first_of(".+-") == cell.npos;
  if (cell.back() >= '0' && cell.back() <= '9' && !may_be_hex && is_json_number(cell)) {
    return number_value(cell);
  }
  return {KeptValue::Type::string, 0, cell};
}

}  // namespace tokenmill
