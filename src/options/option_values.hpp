#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "options/option_value.hpp"

namespace tokenmill {

/// The canonical values of options, by name.
using RecordedOptions = std::map<std::string, std::vector<std::string>, std::less<>>;

/// What a user gave for the options of one command, on the command line or in a config file.
class OptionValues {
 public:
  /// `table` must outlive this. `usage` is the command's synopsis, for messages.
  explicit OptionValues(const OptionTable& table, std::string usage = "")
      : table_(&table), usage_(std::move(usage)) {}

  [[nodiscard]] const OptionTable& table() const { return *table_; }
  [[nodiscard]] const std::string& usage() const { return usage_; }

  /// The option must be in the table. Unless it repeats, this replaces an earlier value.
  void add(std::string_view name, std::string text, std::string place = "");
  void add_operand(std::string text) { operands_.push_back(std::move(text)); }

  /// The arguments that are not options. In a config file they are the `input` keys.
  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }
  /// Empty if the option is not given.
  [[nodiscard]] std::span<const OptionValue> all(std::string_view name) const;
  /// Null if the option is not given.
  [[nodiscard]] const OptionValue* find(std::string_view name) const;
  [[nodiscard]] bool is_given(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] bool is_on(std::string_view name) const;
  /// Throws UsageError if the option is not given.
  void require(std::string_view name) const;

  /// For two options that exclude each other: one on the command line replaces the other in the
  /// config file. Throws UsageError if both come from the same place.
  void keep_one_of(std::string_view first, std::string_view second);

  /// The options that change a dataset and are not at their defaults.
  [[nodiscard]] RecordedOptions recorded() const;

 private:
  const OptionTable* table_;
  std::string usage_;
  std::vector<std::string> operands_;
  std::map<std::string, std::vector<OptionValue>, std::less<>> values_;
};

}  // namespace tokenmill
