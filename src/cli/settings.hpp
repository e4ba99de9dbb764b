#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/flags.hpp"

namespace tokenmill {

/// The values given for a command's flags, on the command line or else in its config file. The
/// getters throw UsageError for a value of the wrong form, naming where it was given.
class Settings {
 public:
  Settings(const Command& command, std::span<const std::string> arguments);

  /// The arguments that are not flags; in a config file, the `input` keys.
  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }

  [[nodiscard]] std::optional<std::string> text(std::string_view flag,
                                                bool may_be_empty = false) const;
  [[nodiscard]] bool is_given(std::string_view flag) const {
    return values_.contains(flag) || lists_.contains(flag);
  }
  /// For a flag that repeats. Those on the command line replace those in the config file.
  [[nodiscard]] std::vector<std::string> texts(std::string_view flag) const;
  [[nodiscard]] std::string required(std::string_view flag) const;
  [[nodiscard]] bool is_on(std::string_view flag) const;
  [[nodiscard]] std::optional<uint64_t> count(std::string_view flag, uint64_t least,
                                              uint64_t most = UINT64_MAX) const;
  [[nodiscard]] std::optional<uint64_t> size(std::string_view flag) const;

  /// The value's place among `names`.
  [[nodiscard]] std::optional<size_t> choice(std::string_view flag,
                                             std::span<const std::string_view> names) const;

  /// Of two flags that exclude each other, drops one from the config file if the command line has
  /// the other. Throws if both come from the same place.
  void keep_one_of(std::string_view first, std::string_view second);

  /// Throws 'FLAG takes WANTED, not "VALUE"'.
  [[noreturn]] void refuse(std::string_view flag, std::string_view wanted) const;

 private:
  struct Value {
    std::string text;
    std::string place;  // "FILE, line N: ", or empty for the command line.
  };

  void read_arguments(std::span<const std::string> arguments);
  void read_config(const std::string& path);

  const Command& command_;
  std::vector<std::string> operands_;
  std::map<std::string, Value, std::less<>> values_;
  std::map<std::string, std::vector<std::string>, std::less<>> lists_;
};

}  // namespace tokenmill
