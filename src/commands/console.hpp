#pragma once

#include <string_view>

namespace tokenmill {

/// Writes a result to standard output. Throws if it cannot.
void print_result(std::string_view text);

/// Writes "tokenmill: MESSAGE" as one line to standard error.
void print_message(std::string_view message);

/// Writes to standard error as is.
void print_progress(std::string_view text);

}  // namespace tokenmill
