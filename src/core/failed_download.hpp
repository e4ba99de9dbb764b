#pragma once

// Recognizes what a failed download leaves under the name of the real file. Both functions take the
// first bytes of the file.

#include <string_view>

namespace tokenmill {

/// The stub that `git clone` leaves for a large file when Git LFS is not installed.
bool is_lfs_pointer(std::string_view head);

/// An HTML page, or the XML error of an object store.
bool is_web_page(std::string_view head);

}  // namespace tokenmill
