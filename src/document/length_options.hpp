#pragma once

#include "core/length_limit.hpp"
#include "options/option_rows.hpp"

namespace tokenmill {

/// --max-length, --min-length and --overlong, which convert and curate share.
const OptionRows<LengthLimit>& length_rows();

/// Throws UsageError.
void check_length_options(const OptionValues& values, const LengthLimit& limit);

}  // namespace tokenmill
