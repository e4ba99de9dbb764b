#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/drop.hpp"

namespace tokenmill {

/// In the order in which they are applied.
enum class QualityFilter : uint8_t { gopher_repetition, gopher_quality, fineweb };
inline constexpr std::array<std::string_view, 3> kQualityFilterNames{"gopher-repetition",
                                                                     "gopher-quality", "fineweb"};

/// Which quality filters are on, and their thresholds. A rule is named by the reason that it gives.
class QualityRules {
 public:
  /// No filter is on, and the thresholds are datatrove's.
  QualityRules();

  void enable(QualityFilter filter) { is_on_.at(static_cast<size_t>(filter)) = true; }
  [[nodiscard]] bool has(QualityFilter filter) const {
    return is_on_.at(static_cast<size_t>(filter));
  }
  [[nodiscard]] bool has_any() const { return is_on_ != decltype(is_on_)(); }
  /// How many reasons the filters that are on can give.
  [[nodiscard]] size_t reasons() const;

  /// Reads "RULE=VALUE", and returns the rule's filter. Throws std::invalid_argument, whose text
  /// says what would be right.
  QualityFilter set_threshold(std::string_view setting);

  /// NaN for a rule that is off, so that every comparison with it is false.
  [[nodiscard]] double threshold(Drop rule) const { return thresholds_[rule.index()]; }
  [[nodiscard]] double short_line_length() const { return short_line_length_; }

 private:
  std::array<bool, kQualityFilterNames.size()> is_on_{};
  std::array<double, kDropReasons.size()> thresholds_{};
  double short_line_length_ = 30;
};

}  // namespace tokenmill
