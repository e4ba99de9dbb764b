#pragma once

// The elements that the page is made of. A string becomes markup only by being escaped.

#include <fmt/format.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "report/sources.hpp"

namespace tokenmill {

class Html {
 public:
  Html() = default;

  /// Fills the {} of a literal. Numbers and Html go in as they are, and strings as text, with
  /// control characters and invalid bytes written as \xNN.
  template <class... Values>
  static Html of(const char* pattern, const Values&... values) {
    Html html;
    html.markup_ = fmt::format(fmt::runtime(pattern), insertable(values)...);
    return html;
  }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }

  [[nodiscard]] const std::string& markup() const { return markup_; }

 private:
  static std::string escape(std::string_view text);

  template <class Value>
  static auto insertable(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value>) {
      return value;
    } else if constexpr (std::is_same_v<Value, Html>) {
      return std::string_view(value.markup_);
    } else {
      return escape(value);
    }
  }

  std::string markup_;
};

/// Zero if the whole is.
double share_of(uint64_t part, uint64_t whole);

/// "12.3%". Only all is "100%", and only none is "0%".
std::string format_share(double share);

/// A titled box. `id` lets a link or a program find it.
Html card(std::string_view id, std::string_view title, std::string_view note, const Html& body);

/// The first column is for names, and the others for numbers.
Html table_of(std::initializer_list<std::string_view> headings, const Html& rows);

template <class... Cells>
Html table_row(const Cells&... cells) {
  Html row;
  ((row += Html::of("<td>{}</td>", cells)), ...);
  return Html::of("<tr>{}</tr>\n", row);
}

/// A label above a bar that fills `share` of its cell.
Html meter(std::string_view label, double share);
Html share_meter(double share);

/// Text from outside, which may wrap anywhere and cannot turn the direction of its neighbours.
/// A long one loses its middle, since paths differ at either end.
Html name_cell(std::string_view text);
Html source_cell(const SourceTotal& source);

}  // namespace tokenmill
