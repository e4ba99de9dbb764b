#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/letter_case.hpp"

namespace tokenmill {

enum class LetterCase : uint8_t { exact, any };

/// The place of a value inside a record, such as `a.b[0].c`. Every flag that names a field takes
/// this grammar, for every format.
///
/// A path is not split in advance. Each key of the data is compared with the start of the path, so
/// a key may itself contain dots or brackets. A FieldPath is a view: its text must outlive it.
class FieldPath {
 public:
  struct Element;

  explicit constexpr FieldPath(std::string_view text) : text_(text) {}

  [[nodiscard]] std::string_view text() const { return text_; }
  /// Whether the path has no steps left, so that the current value is the one that it names.
  [[nodiscard]] bool is_end() const { return text_.empty(); }

  /// The rest of the path inside the member `key`. Unset if the path does not lead there.
  [[nodiscard]] std::optional<FieldPath> below(std::string_view key, LetterCase letters) const {
    if (is_end()) return {};
    if (letters == LetterCase::exact) {
      return text_.starts_with(key) ? after(key.size()) : std::nullopt;
    }
    const std::optional<size_t> length = match_in_any_case(text_, key);
    return length ? after(*length) : std::nullopt;
  }

  /// The first step, if it is a list index such as `[3]`.
  [[nodiscard]] std::optional<Element> element() const;

 private:
  // Unset unless a step ends after `length` bytes.
  [[nodiscard]] std::optional<FieldPath> after(size_t length) const {
    const std::string_view rest = text_.substr(length);
    if (rest.empty() || rest.front() == '[') return FieldPath(rest);
    if (rest.front() == '.') return FieldPath(rest.substr(1));
    return {};
  }

  std::string_view text_;
};

struct FieldPath::Element {
  uint64_t index = 0;
  FieldPath rest;
};

}  // namespace tokenmill
