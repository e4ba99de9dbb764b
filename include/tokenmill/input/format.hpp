#pragma once

#include <string>
#include <string_view>

#include "tokenmill/input/read_options.hpp"

namespace tokenmill {

/// As much of a file's start as `detect_format` wants.
std::string read_head(std::string_view path);

/// Tells a file's format from its name and first bytes. Throws for a file that is neither, such as
/// a compressed one, which read as text would be silently wrong.
Format detect_format(std::string_view path, std::string_view head, const ReadOptions& options);

}  // namespace tokenmill
