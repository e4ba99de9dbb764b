#include "document/length_options.hpp"

#include "core/numbers.hpp"

namespace tokenmill {

const OptionRows<LengthLimit>& length_rows() {
  using Value = const OptionValue&;
  using Out = LengthLimit&;
  static const OptionRows<LengthLimit> rows{
      {{.name = "max-length",
        .type = ValueType::count,
        .placeholder = "N",
        .help = "the most tokens of a document, BOS and EOS included"},
       [](Value value, Out out) { out.max = narrow<uint32_t>(value.count(2, INT32_MAX)); }},
      {{.name = "min-length",
        .type = ValueType::count,
        .placeholder = "N",
        .help = "the fewest tokens of a document, BOS and EOS included; a shorter one is dropped",
        .default_value = "0"},
       [](Value value, Out out) { out.min = narrow<uint32_t>(value.count(0, INT32_MAX)); }},
      {{.name = "overlong",
        .placeholder = "POLICY",
        .help = "truncate, drop or split a longer document",
        .default_value = "truncate",
        .choices = choices_of(kOverlongNames)},
       [](Value value, Out out) { out.overlong = value.choice<Overlong>(); }},
  };
  return rows;
}

void check_length_options(const OptionValues& values, const LengthLimit& limit) {
  if (values.is_given("overlong") && !limit.max) {
    throw UsageError("--overlong needs a length; give --max-length too");
  }
  if (limit.min > limit.max.value_or(UINT32_MAX)) {
    throw UsageError("--min-length is above --max-length, so no document would be kept; lower it");
  }
}

}  // namespace tokenmill
