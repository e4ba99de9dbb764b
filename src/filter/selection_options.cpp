#include "filter/selection_options.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/error.hpp"
#include "filter/quality/scratch.hpp"

namespace tokenmill {
namespace {

constexpr size_t kMaxKeptFields = 100;

void store_kept_field(const OptionValue& value, SelectionOptions& options) {
  std::vector<std::string>& fields = options.kept_fields;
  if (std::ranges::count(fields, value.utf8()) == 0) fields.push_back(value.text());
  if (fields.size() > kMaxKeptFields) {
    throw UsageError("at most {} fields can be kept; keep an object that holds several",
                     kMaxKeptFields);
  }
}

// It relies on the row of --filter coming first.
void store_threshold(const OptionValue& value, SelectionOptions& options) {
  try {
    const QualityFilter filter = options.quality.set_threshold(value.text());
    if (options.quality.has(filter)) return;
    throw UsageError("{}--filter-threshold {} has no effect; give --filter {} too", value.place(),
                     value.text(), kQualityFilterNames.at(static_cast<size_t>(filter)));
  } catch (const std::invalid_argument& wanted) {
    value.refuse(wanted.what());
  }
}

}  // namespace

std::vector<ExtraField> SelectionOptions::extra_fields() const {
  std::vector<ExtraField> fields;
  fields.reserve(kept_fields.size() + conditions.size());
  for (const std::string& path : kept_fields) fields.push_back({path});
  for (const Condition& condition : conditions) {
    auto field = std::ranges::find(fields, condition.field(), &ExtraField::path);
    if (field == fields.end()) field = fields.insert(field, {condition.field()});
    field->is_required = true;
  }
  return fields;
}

uint64_t SelectionOptions::fixed_memory() const {
  // A reason's list of dropped records takes 160 KiB for the job, and 256 KiB for the shard, where
  // it grows by doubling.
  constexpr uint64_t kForAReason = 416 * kKiB;
  // An ordinary value, its copies for media that are read ahead, and a column's last pages.
  constexpr uint64_t kForAField = 64 * kKiB;
  if (!is_used()) return 0;
  return kForAReason * (2 + quality.reasons()) + kForAField * extra_fields().size() +
         (quality.has_any() ? FilterScratch::kOrdinaryMemory : 0);
}

const OptionRows<SelectionOptions>& selection_rows() {
  using Value = const OptionValue&;
  using Out = SelectionOptions&;
  static const OptionRows<SelectionOptions> rows{
      {{.name = "where",
        .placeholder = "CONDITION",
        .help = "keep only the records for which it holds, such as 'score >= 3' or 'lang in [en, "
                "de]'; may be repeated",
        .repeats = true},
       [](Value value, Out out) { out.conditions.push_back(read_condition(value)); }},
      {{.name = "keep-share",
        .type = ValueType::number,
        .placeholder = "F",
        .help = "keep this share of the records, by a hash of their text",
        .default_value = "1"},
       [](Value value, Out out) {
         out.keep_share = value.number();
         if (!(out.keep_share > 0 && out.keep_share <= 1))
           value.refuse("a number above 0 and up to 1");
       }},
      {{.name = "seed",
        .type = ValueType::count,
        .placeholder = "N",
        .help = "for --keep-share, and for the choice among a template's variants",
        .default_value = "0"},
       [](Value value, Out out) { out.seed = value.count(); }},
      {{.name = "filter",
        .placeholder = "NAME",
        .help = "a quality filter for English web text: gopher-repetition, gopher-quality or "
                "fineweb; may be repeated",
        .choices = choices_of(kQualityFilterNames),
        .repeats = true},
       [](Value value, Out out) { out.quality.enable(value.choice<QualityFilter>()); }},
      {{.name = "filter-threshold",
        .placeholder = "RULE=VALUE",
        .help = "change one rule of a filter, as in gopher_short_doc=20 or list_ratio=off; may be "
                "repeated",
        .repeats = true},
       store_threshold},
      {{.name = "keep-field",
        .placeholder = "PATH",
        .help = "store this field with each document; _path is the record's file; may be repeated",
        .repeats = true},
       store_kept_field},
  };
  return rows;
}

Condition read_condition(const OptionValue& value) {
  try {
    return Condition(value.utf8());
  } catch (const std::invalid_argument& wanted) {
    value.refuse(wanted.what());
  }
}

void check_selection_options(const OptionValues& values, const SelectionOptions& options) {
  if (values.is_given("seed") && !values.is_given("keep-share") && !values.is_given("template")) {
    throw UsageError("--seed has no effect alone; give --keep-share or --template too");
  }
  if (options.quality.has_any() && values.is_given("template")) {
    throw UsageError("--filter judges web pages, not conversations; leave out it or --template");
  }
}

}  // namespace tokenmill
