#pragma once

#include "cli/settings.hpp"
#include "commands/convert.hpp"

namespace tokenmill {

/// Reads --template and the flags that go with it, once the others are in `options`.
void read_chat_flags(const Settings& settings, ConvertOptions& options);

}  // namespace tokenmill
