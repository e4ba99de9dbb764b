#pragma once

#include <oniguruma.h>

#include "tokenizer/split/matcher.hpp"

namespace tokenmill {

/// A UTF-8 encoding for Oniguruma with the reference's character classes, because the installed
/// library may have another Unicode version. Only properties with a generated table are known.
OnigEncoding regex_encoding(Dialect dialect);

}  // namespace tokenmill
