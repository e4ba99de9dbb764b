#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tokenmill {

/// What an option can change. It decides whether the option is part of a job's identity.
enum class Effect : uint8_t {
  /// Which documents the dataset has. A job resumes only with the same value.
  content,
  /// What the ids mean. In addition, datasets merge only if they have the same value.
  ids,
  /// Only how a command runs or where it writes, like --memory-limit.
  none,
};

enum class ValueType : uint8_t {
  /// Some text, or one of the option's `choices` if it has any.
  text,
  /// A switch, which takes no value on the command line.
  flag,
  /// "yes" or "no".
  boolean,
  count,
  /// Bytes, such as "512M".
  size,
  number,
  /// Shells complete these two.
  path,
  folder,
};

/// The one definition of an option. Parsing, config files, help, the man page, shell completions,
/// the SageMaker entry point and the job's identity all come from it.
struct Option {
  std::string_view name;
  ValueType type = ValueType::text;
  /// Stands for the value in help, such as "SIZE".
  std::string_view placeholder{};
  std::string help;
  /// As a user would write it. Empty if there is none, or if `help` describes it.
  std::string_view default_value{};
  /// The values that are accepted. For a path: names that are accepted too.
  std::vector<std::string_view> choices{};
  Effect effect = Effect::content;
  char letter = 0;
  /// All its values count, and not just the last.
  bool repeats = false;

  [[nodiscard]] bool takes_value() const { return type != ValueType::flag; }
  /// The help with the default.
  [[nodiscard]] std::string description() const {
    return default_value.empty() ? help : help + " (default: " + std::string(default_value) + ")";
  }
};

/// The options of one command, in the order in which its help lists them.
using OptionTable = std::vector<Option>;

/// Null if the table has no such option.
inline const Option* find_option(const OptionTable& table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Option::name);
  return found == table.end() ? nullptr : &*found;
}

/// For Option::choices.
inline std::vector<std::string_view> choices_of(std::span<const std::string_view> names) {
  return {names.begin(), names.end()};
}

}  // namespace tokenmill
