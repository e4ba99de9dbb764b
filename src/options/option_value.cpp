#include "options/option_value.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

#include "core/numbers.hpp"
#include "core/suggestion.hpp"
#include "core/utf8.hpp"

namespace tokenmill {

const std::string& OptionValue::text() const {
  if (text_.empty()) refuse("a value");
  return text_;
}

const std::string& OptionValue::utf8() const {
  if (!is_valid_utf8(text())) refuse("UTF-8");
  return text_;
}

const std::string& OptionValue::local_path() const {
  const size_t scheme_end = text().find("://");
  if (scheme_end < text_.find('/')) refuse("a path on this machine or on a mounted filesystem");
  return text_;
}

const std::string& OptionValue::output_path() const {
  const bool is_s3 = text().starts_with("s3://");
  if (is_s3 ? text_.find("//", 4) != text_.npos : text_.starts_with("s3:/")) {
    refuse("s3://BUCKET/PREFIX, with two slashes before the bucket and nowhere else");
  }
  if (is_s3 || text_.find("://") >= text_.find('/')) return text_;
  // The value is not shown, since a URL may hold a secret.
  throw UsageError("{}--{} takes a path or s3://BUCKET/PREFIX, and no other URL", place_,
                   option_->name);
}

bool OptionValue::is_on() const {
  constexpr std::array<std::string_view, 8> kWords{"false", "true", "no", "yes",
                                                   "off",   "on",   "0",  "1"};
  return position_in(kWords) % 2 == 1;
}

uint64_t OptionValue::count(uint64_t min, uint64_t max) const {
  const auto number = parse_count(text());
  if (number && *number >= min && *number <= max) return *number;
  refuse(max == UINT64_MAX ? fmt::format("a whole number from {} up", min)
                           : fmt::format("a whole number from {} to {}", min, max));
}

uint64_t OptionValue::size() const {
  const auto bytes = parse_size(text());
  if (!bytes || *bytes == 0) refuse("a size above zero, such as 4096, 512M or 2GiB");
  return *bytes;
}

double OptionValue::number() const {
  char* end = nullptr;
  const double value = std::strtod(text().c_str(), &end);
  return *end == '\0' ? value : std::numeric_limits<double>::quiet_NaN();
}

size_t OptionValue::position_in(std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, lowercase_ascii(text()));
  if (found == names.end())
    refuse(fmt::format("one of {}", fmt::join(names, ", ")), did_you_mean(text_, names));
  return static_cast<size_t>(found - names.begin());
}

std::string OptionValue::canonical() const {
  switch (option_->type) {
    case ValueType::flag:
    case ValueType::boolean:
      return is_on() ? "true" : "false";
    case ValueType::count:
      return std::to_string(count());
    case ValueType::size:
      return std::to_string(size());
    case ValueType::number:
      return fmt::format("{}", number());
    case ValueType::text:
      return option_->choices.empty() ? text_ : std::string(option_->choices[choice()]);
    default:
      return text_;
  }
}

void OptionValue::refuse(std::string_view wanted, std::string_view advice) const {
  throw UsageError("{}--{} takes {}, not \"{}\"{}", place_, option_->name, wanted, text_, advice);
}

std::string unescaped(std::string_view text) {
  constexpr std::string_view kLetters = "ntrf\\";
  constexpr std::string_view kMeanings = "\n\t\r\f\\";
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t escape = text[i] == '\\' && i + 1 < text.size() ? kLetters.find(text[i + 1])
                                                                 : std::string_view::npos;
    result += escape == std::string_view::npos ? text[i] : kMeanings[escape];
    if (escape != std::string_view::npos) ++i;
  }
  return result;
}

}  // namespace tokenmill
