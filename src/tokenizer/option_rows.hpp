#pragma once

#include "options/option_rows.hpp"
#include "tokenizer/options.hpp"

namespace tokenmill {

const OptionRows<TokenizerOptions>& tokenizer_rows();

}  // namespace tokenmill
