#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "filter/condition.hpp"
#include "filter/quality/thresholds.hpp"
#include "input/read_options.hpp"
#include "options/option_rows.hpp"

namespace tokenmill {

/// Which records are kept, as far as that is decided before they are encoded, and which of their
/// fields are stored.
struct SelectionOptions {
  [[nodiscard]] bool drops_records() const {
    return !conditions.empty() || keep_share < 1 || quality.has_any();
  }
  [[nodiscard]] bool is_used() const { return drops_records() || !kept_fields.empty(); }
  /// For ReadOptions: the kept fields in order, and then the other fields of the conditions.
  [[nodiscard]] std::vector<ExtraField> extra_fields() const;
  /// What selecting takes, in addition to the share for a large record.
  [[nodiscard]] uint64_t fixed_memory() const;

  std::vector<Condition> conditions;
  double keep_share = 1;
  uint64_t seed = 0;
  QualityRules quality;
  std::vector<std::string> kept_fields;
};

const OptionRows<SelectionOptions>& selection_rows();

/// A value of --where. Throws UsageError.
Condition read_condition(const OptionValue& value);

/// Throws UsageError for options that would have no effect.
void check_selection_options(const OptionValues& values, const SelectionOptions& options);

}  // namespace tokenmill
