#pragma once

#include <oniguruma.h>

#include "tokenizer/split/matcher.hpp"

namespace tokenmill {

/// UTF-8 whose character classes are the reference's. The installed Oniguruma has tables of some
/// other version of Unicode. A property that has no generated table is unknown here.
OnigEncoding regex_encoding(Dialect dialect);

}  // namespace tokenmill
