#include "filter/record_selector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "input/field_value.hpp"

namespace tokenmill {
namespace {

// A sum, so that it is the same whatever the order of the keys, and so in every format.
uint64_t sum_of_string_hashes(const FieldValue& value) {
  uint64_t sum =
      value.type == FieldValue::Type::string && !value.text.empty() ? hash_bytes(value.text) : 0;
  for (const FieldValue& item : value.items) sum += sum_of_string_hashes(item);
  return sum;
}

}  // namespace

std::string describe_missing_field(std::string_view path, const Record& record) {
  return fmt::format("no field \"{}\" (found {})", printable(path), record.found_fields);
}

RecordSelector::RecordSelector(const SelectionOptions& options, std::vector<std::string> keys,
                               uint64_t memory)
    : options_(options),
      keys_(std::move(keys)),
      memory_(memory),
      kept_(options.kept_fields.size()) {
  const std::vector<ExtraField> fields = options.extra_fields();
  for (const Condition& condition : options.conditions) {
    const auto field = std::ranges::find(fields, condition.field(), &ExtraField::path);
    slots_.push_back(static_cast<size_t>(field - fields.begin()));
  }
  if (options.quality.has_any()) quality_.emplace(options.quality);
}

// A condition that is false excludes the record even if another cannot be tested, so the order of
// the conditions does not matter, and one can guard another.
RecordSelector::Verdict RecordSelector::apply_conditions(const Record& record) {
  std::optional<size_t> untested;
  for (size_t i = 0; i < slots_.size(); ++i) {
    const ExtraValue& extra = record.extra[slots_[i]];
    const std::optional<bool> holds =
        extra.is_present ? holds_for(options_.conditions[i], extra) : std::nullopt;
    if (holds == false) return {Drop("where"), options_.conditions[i].text()};
    if (!holds && !untested) untested = i;
  }
  if (!untested || (record.drop && is_bad_record(*record.drop))) return {};
  const Condition& condition = options_.conditions[*untested];
  const ExtraValue& extra = record.extra[slots_[*untested]];
  problem_ = extra.is_present
                 ? condition.describe_mismatch(extra.value)
                 : describe_missing_field(condition.field(), record) + " for --where; repair it";
  return {extra.is_present ? Drop("wrong_type") : Drop("missing_field"), problem_};
}

bool RecordSelector::is_in_share(const Record& record) const {
  std::array<uint64_t, 2> key{0, options_.seed};
  if (record.fields == nullptr) {
    key[0] = hash_bytes(record.text);
  } else {
    // A reader may give other fields too, which depend on the format and on --where.
    for (const FieldValue& item : record.fields->items) {
      const auto leads_there = [&](const std::string& path) {
        return FieldPath(path).below(item.key, LetterCase::any).has_value();
      };
      if (std::ranges::any_of(keys_, leads_there)) key[0] += sum_of_string_hashes(item);
    }
  }
  constexpr int kBits = 53;
  const uint64_t hash = hash_bytes(bytes_of(std::span<const uint64_t>(key)));
  return std::ldexp(static_cast<double>(hash >> (64 - kBits)), -kBits) < options_.keep_share;
}

RecordSelector::Verdict RecordSelector::judge(const Record& record) {
  if (!record.extra.empty() && record.drop != Drop("damaged")) {
    if (const Verdict verdict = apply_conditions(record); verdict.drop) return verdict;
  }
  if (record.drop) return {};
  if (options_.keep_share < 1 && !is_in_share(record)) return {Drop("keep_share")};
  if (!quality_) return {};
  try {
    return {quality_->judge(record.text, saturating_sub(memory_, record.memory))};
  } catch (const MemoryShortage& shortage) {
    throw MemoryShortage(shortage.what(), record.memory + shortage.needed(), record.text.size());
  }
}

std::span<const KeptValue> RecordSelector::kept_values(const Record& record) {
  for (size_t i = 0; i < kept_.size(); ++i) {
    const ExtraValue extra = record.extra.empty() ? ExtraValue() : record.extra[i];
    kept_[i] = extra.is_cell ? value_of_cell(extra.value.text) : extra.value;
  }
  return kept_;
}

bool RecordSelector::lacks_kept_field(const Record& record) const {
  return !std::ranges::all_of(record.extra.first(std::min(kept_.size(), record.extra.size())),
                              &ExtraValue::is_present);
}

}  // namespace tokenmill
