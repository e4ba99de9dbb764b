#include "filter/quality/thresholds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <stdexcept>
#include <string>

#include "core/utf8.hpp"

namespace tokenmill {
namespace {

struct QualityRule {
  QualityFilter filter;
  Drop reason;
  double threshold;
  /// The highest threshold that makes sense. It catches a percentage given for a share.
  double highest = 1;
};

constexpr double kUnbounded = std::numeric_limits<double>::max();

constexpr auto kQualityRules = std::to_array<QualityRule>({
    {QualityFilter::gopher_repetition, Drop("dup_para_frac"), 0.3},
    {QualityFilter::gopher_repetition, Drop("dup_para_char_frac"), 0.2},
    {QualityFilter::gopher_repetition, Drop("dup_line_frac"), 0.3},
    {QualityFilter::gopher_repetition, Drop("dup_line_char_frac"), 0.2},
    {QualityFilter::gopher_repetition, Drop("top_2_gram"), 0.2},
    {QualityFilter::gopher_repetition, Drop("top_3_gram"), 0.18},
    {QualityFilter::gopher_repetition, Drop("top_4_gram"), 0.16},
    {QualityFilter::gopher_repetition, Drop("duplicated_5_n_grams"), 0.15},
    {QualityFilter::gopher_repetition, Drop("duplicated_6_n_grams"), 0.14},
    {QualityFilter::gopher_repetition, Drop("duplicated_7_n_grams"), 0.13},
    {QualityFilter::gopher_repetition, Drop("duplicated_8_n_grams"), 0.12},
    {QualityFilter::gopher_repetition, Drop("duplicated_9_n_grams"), 0.11},
    {QualityFilter::gopher_repetition, Drop("duplicated_10_n_grams"), 0.1},
    {QualityFilter::gopher_quality, Drop("gopher_short_doc"), 50, kUnbounded},
    {QualityFilter::gopher_quality, Drop("gopher_long_doc"), 100'000, kUnbounded},
    {QualityFilter::gopher_quality, Drop("gopher_below_avg_threshold"), 3, kUnbounded},
    {QualityFilter::gopher_quality, Drop("gopher_above_avg_threshold"), 10, kUnbounded},
    {QualityFilter::gopher_quality, Drop("gopher_too_many_hashes"), 0.1},
    {QualityFilter::gopher_quality, Drop("gopher_too_many_ellipsis"), 0.1},
    {QualityFilter::gopher_quality, Drop("gopher_too_many_bullets"), 0.9},
    {QualityFilter::gopher_quality, Drop("gopher_too_many_end_ellipsis"), 0.3},
    {QualityFilter::gopher_quality, Drop("gopher_below_alpha_threshold"), 0.8},
    {QualityFilter::gopher_quality, Drop("gopher_enough_stop_words"), 2, 8},
    {QualityFilter::fineweb, Drop("line_punct_ratio"), 0.12},
    {QualityFilter::fineweb, Drop("short_line_ratio"), 0.67},
    {QualityFilter::fineweb, Drop("char_dup_ratio"), 0.01},
    {QualityFilter::fineweb, Drop("list_ratio"), 0.3},
});

constexpr std::string_view kShortLineLength = "short_line_length";

double read_threshold(std::string_view name, std::string_view text, double highest) {
  if (text == "off" && name != kShortLineLength) return std::numeric_limits<double>::quiet_NaN();
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= 0 &&
      number <= highest) {
    return number;
  }
  throw std::invalid_argument(
      fmt::format("for {} a number from 0{}{}", name,
                  highest < kUnbounded ? fmt::format(" to {}", highest) : "",
                  name != kShortLineLength ? ", or off" : ""));
}

}  // namespace

QualityRules::QualityRules() {
  for (const QualityRule& rule : kQualityRules) thresholds_[rule.reason.index()] = rule.threshold;
}

size_t QualityRules::reasons() const {
  return static_cast<size_t>(std::ranges::count_if(
      kQualityRules, [&](const QualityRule& rule) { return has(rule.filter); }));
}

QualityFilter QualityRules::set_threshold(std::string_view setting) {
  const size_t equals = std::min(setting.find('='), setting.size());
  const std::string_view name = trimmed(setting.substr(0, equals));
  const std::string_view value = trimmed(setting.substr(std::min(equals + 1, setting.size())));
  if (name == kShortLineLength) {
    short_line_length_ = read_threshold(name, value, kUnbounded);
    return QualityFilter::fineweb;
  }
  std::string names;
  for (const QualityRule& rule : kQualityRules) {
    if (has(rule.filter) || !has_any()) names += fmt::format("{}, ", name_of(rule.reason));
    if (name_of(rule.reason) != name) continue;
    thresholds_[rule.reason.index()] = read_threshold(name, value, rule.highest);
    return rule.filter;
  }
  if (has(QualityFilter::fineweb)) names += fmt::format("{}, ", kShortLineLength);
  throw std::invalid_argument(
      fmt::format("RULE=VALUE with one of these rules: {}", names.substr(0, names.size() - 2)));
}

}  // namespace tokenmill
