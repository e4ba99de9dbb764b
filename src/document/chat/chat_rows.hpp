#pragma once

#include "document/chat/chat_options.hpp"
#include "options/option_rows.hpp"

namespace tokenmill {

/// The options that need --template.
const OptionRows<ChatOptions>& chat_rows();

}  // namespace tokenmill
