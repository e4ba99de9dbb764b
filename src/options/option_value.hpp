#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "options/option.hpp"

namespace tokenmill {

/// One value of an option. The getters throw UsageError for a value of the wrong form, and say
/// where it was given.
class OptionValue {
 public:
  /// `place` is "FILE, line N: " for a config file, and empty for the command line.
  OptionValue(const Option& option, std::string text, std::string place = "")
      : option_(&option), text_(std::move(text)), place_(std::move(place)) {}

  [[nodiscard]] const std::string& place() const { return place_; }

  /// As it was written. It may be empty.
  [[nodiscard]] const std::string& raw() const { return text_; }
  /// Not empty.
  [[nodiscard]] const std::string& text() const;
  /// Not empty, and valid UTF-8.
  [[nodiscard]] const std::string& utf8() const;
  /// Not empty, and not a URL, which would make a local folder such as "s3:".
  [[nodiscard]] const std::string& local_path() const;
  /// A local path, or a URL of S3.
  [[nodiscard]] const std::string& output_path() const;
  [[nodiscard]] bool is_on() const;
  [[nodiscard]] uint64_t count(uint64_t min = 0, uint64_t max = UINT64_MAX) const;
  /// Above zero.
  [[nodiscard]] uint64_t size() const;
  /// NaN if it is not a number, which fails the caller's check of the range.
  [[nodiscard]] double number() const;
  /// The position of the value in the option's choices, as a number or an enum.
  template <class Result = size_t>
  [[nodiscard]] Result choice() const {
    return static_cast<Result>(position_in(option_->choices));
  }

  /// One spelling for all that mean the same: "1K" and "1024" both give "1024".
  [[nodiscard]] std::string canonical() const;

  /// Throws '--NAME takes WANTED, not "VALUE"', and then `advice`.
  [[noreturn]] void refuse(std::string_view wanted, std::string_view advice = "") const;

 private:
  [[nodiscard]] size_t position_in(std::span<const std::string_view> names) const;

  const Option* option_;
  std::string text_;
  std::string place_;
};

/// Reads the escapes \n, \t, \r, \f and \\. Any other backslash stays as it is.
std::string unescaped(std::string_view text);

}  // namespace tokenmill
