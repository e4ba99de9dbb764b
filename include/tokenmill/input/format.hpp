#pragma once

#include <cstddef>
#include <string_view>

#include "tokenmill/input/read_options.hpp"

namespace tokenmill {

/// How much of a file's start `detect_format` is given.
inline constexpr size_t kFormatHeadBytes = 4096;

/// Tells a file's format from its name and first bytes. Throws for a file that is neither, such as
/// a compressed one, which read as text would be silently wrong.
Format detect_format(std::string_view path, std::string_view head, const ReadOptions& options);

/// Whether a plain text file ends its lines with CR alone, and so would be read as one line.
bool has_bare_cr_lines(std::string_view head, const ReadOptions& options);

}  // namespace tokenmill
