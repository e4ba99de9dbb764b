#pragma once

#include <functional>
#include <string>
#include <vector>

#include "options/option.hpp"
#include "options/option_value.hpp"
#include "options/option_values.hpp"

namespace tokenmill {

/// An option, and how its value is stored in a module's struct of options.
template <class Options>
struct OptionRow {
  Option option;
  /// Called for each value that is given, or else with the default if the option has one.
  std::function<void(const OptionValue&, Options&)> store;
};

template <class Options>
using OptionRows = std::vector<OptionRow<Options>>;

template <class Options>
OptionTable table_of(const OptionRows<Options>& rows) {
  OptionTable table;
  for (const OptionRow<Options>& row : rows) table.push_back(row.option);
  return table;
}

inline OptionTable join_tables(std::initializer_list<OptionTable> tables) {
  OptionTable joined;
  for (const OptionTable& table : tables) joined.insert(joined.end(), table.begin(), table.end());
  return joined;
}

template <class Options>
void store_values(const OptionRows<Options>& rows, const OptionValues& values, Options& options) {
  for (const auto& [option, store] : rows) {
    for (const OptionValue& value : values.all(option.name)) store(value, options);
    if (!values.is_given(option.name) && !option.default_value.empty()) {
      store({option, std::string(option.default_value)}, options);
    }
  }
}

}  // namespace tokenmill
