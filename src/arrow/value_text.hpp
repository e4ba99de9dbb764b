#pragma once

// The text of the values that Arrow and Parquet store as numbers.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

namespace tokenmill {

inline constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;
inline constexpr int64_t kNanosecondsPerDay = 86'400 * kNanosecondsPerSecond;

inline std::string zero_padded(int64_t number, size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

/// All digits of a decimal, with no exponent. `unscaled` is the stored integer.
inline std::string decimal_text(std::string unscaled, size_t scale) {
  if (scale == 0) return unscaled;
  const size_t sign = unscaled.starts_with('-') ? 1 : 0;
  if (const size_t digits = unscaled.size() - sign; digits <= scale) {
    unscaled.insert(sign, scale + 1 - digits, '0');
  }
  return unscaled.insert(unscaled.size() - scale, ".");
}

/// "2024-01-15", for days since 1970. Unset for the far dates that databases use for infinity.
inline std::optional<std::string> date_text(int64_t days) {
  constexpr int64_t kMaxDays = 10'000'000;  // Within the years that std::chrono can name.
  if (days < -kMaxDays || days > kMaxDays) return {};
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  const int year = static_cast<int>(date.year());
  const char* const sign = year < 0 ? "-" : (year > 9999 ? "+" : "");
  return sign + zero_padded(std::abs(year), 4) + '-' +
         zero_padded(static_cast<unsigned>(date.month()), 2) + '-' +
         zero_padded(static_cast<unsigned>(date.day()), 2);
}

/// "12:30:00", with six or nine more digits if they are needed, as Python and pandas write it.
inline std::optional<std::string> time_text(int64_t nanoseconds) {
  if (nanoseconds < 0 || nanoseconds > kNanosecondsPerDay) return {};
  const int64_t seconds = nanoseconds / kNanosecondsPerSecond;
  const int64_t fraction = nanoseconds % kNanosecondsPerSecond;
  std::string whole = zero_padded(seconds / 3600, 2) + ':' + zero_padded(seconds / 60 % 60, 2) +
                      ':' + zero_padded(seconds % 60, 2);
  if (fraction == 0) return whole;
  return whole + '.' + zero_padded(fraction, 9).substr(0, fraction % 1000 == 0 ? 6 : 9);
}

/// "2024-01-15T12:30:00", and with "+00:00" after it for an instant in UTC.
inline std::optional<std::string> timestamp_text(int64_t days, int64_t nanoseconds, bool is_utc) {
  const std::optional<std::string> date = date_text(days);
  const std::optional<std::string> time = time_text(nanoseconds);
  if (!date || !time) return {};
  return *date + 'T' + *time + (is_utc ? "+00:00" : "");
}

/// The same, for a count of units since 1970. `unit` is their length in nanoseconds.
inline std::optional<std::string> instant_text(int64_t count, int64_t unit, bool is_utc) {
  const int64_t per_day = kNanosecondsPerDay / unit;
  const int64_t borrow = count % per_day < 0 ? 1 : 0;  // Before 1970, round down.
  return timestamp_text(count / per_day - borrow, (count % per_day + borrow * per_day) * unit,
                        is_utc);
}

}  // namespace tokenmill
