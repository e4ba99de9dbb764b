#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/kept_value.hpp"

namespace tokenmill {

/// One --where: FIELD OP VALUE.
class Condition {
 public:
  /// Throws std::invalid_argument, whose text says what would be right.
  explicit Condition(std::string text);

  /// As it was written.
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& field() const { return field_; }

  /// Unset if the value's type cannot be compared with VALUE. A null equals only null, and is
  /// neither less nor greater than anything.
  [[nodiscard]] std::optional<bool> holds(const KeptValue& value) const;
  /// The same for a cell of a table, which has no type and is read as VALUE's.
  [[nodiscard]] std::optional<bool> holds_for_cell(std::string_view cell) const;
  /// The cause and the advice, for a value that cannot be compared.
  [[nodiscard]] std::string describe_mismatch(const KeptValue& value) const;

 private:
  enum class Operator : uint8_t { equal, not_equal, at_most, at_least, less, greater };

  // Owns the text of a long integer, so that a condition can be copied.
  struct Number {
    KeptValue value;
    std::string digits;

    [[nodiscard]] KeptValue view() const { return {value.type, value.bits, digits}; }
  };

  void add_list(std::string_view list);
  void add_word(std::string_view word);
  [[nodiscard]] bool is_order() const { return operator_ >= Operator::at_most; }
  [[nodiscard]] bool accepts(std::partial_ordering order) const;

  std::string text_;
  std::string field_;
  Operator operator_ = Operator::equal;  // `in` is equality with any of several values.
  std::vector<std::string> strings_;     // Sorted.
  std::vector<Number> numbers_;
  std::vector<uint64_t> booleans_;
  bool has_null_ = false;
};

/// What a kept cell of a table becomes: null if it is empty, a number if it is written as JSON
/// writes numbers, and else a string.
KeptValue value_of_cell(std::string_view cell);

}  // namespace tokenmill
