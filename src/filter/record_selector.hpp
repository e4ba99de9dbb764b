#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/drop.hpp"
#include "core/kept_value.hpp"
#include "filter/quality/quality_judge.hpp"
#include "filter/selection_options.hpp"
#include "input/record.hpp"

namespace tokenmill {

/// Keeps or drops one record at a time: by --where, then --keep-share, then --filter.
class RecordSelector {
 public:
  struct Verdict {
    std::optional<Drop> drop;
    /// The condition that does not hold, or what is wrong with a bad record. It lasts until the
    /// next record.
    std::string_view detail = {};
  };

  /// `options` must outlive this. Records must be read with its `extra_fields`. `keys` are
  /// ReadOptions::keys, and `memory` is the share for a large record.
  RecordSelector(const SelectionOptions& options, std::vector<std::string> keys, uint64_t memory);

  /// A record that its reader has dropped is passed, unless a condition excludes it. Throws
  /// MemoryShortage.
  Verdict judge(const Record& record);

  /// The record's kept fields, which last as long as the record. One that it lacks is null.
  std::span<const KeptValue> kept_values(const Record& record);
  [[nodiscard]] bool lacks_kept_field(const Record& record) const;

 private:
  Verdict apply_conditions(const Record& record);
  [[nodiscard]] bool is_in_share(const Record& record) const;

  const SelectionOptions& options_;
  std::vector<std::string> keys_;
  uint64_t memory_;
  std::vector<size_t> slots_;  // For each condition, its field's place in Record::extra.
  std::optional<QualityJudge> quality_;
  std::vector<KeptValue> kept_;
  std::string problem_;
};

/// As Condition::holds, for a value that is present.
inline std::optional<bool> holds_for(const Condition& condition, const ExtraValue& extra) {
  return extra.is_cell ? condition.holds_for_cell(extra.value.text) : condition.holds(extra.value);
}

/// 'no field "score" (found "id", "text")'.
std::string describe_missing_field(std::string_view path, const Record& record);

}  // namespace tokenmill
