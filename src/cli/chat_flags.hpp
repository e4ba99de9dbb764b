#pragma once

#include "settings.hpp"
#include "tokenmill/job/convert.hpp"

namespace tokenmill {

/// Reads --template and the flags that go with it, once the others are in `options`.
void read_chat_flags(const Settings& settings, ConvertOptions& options);

}  // namespace tokenmill
