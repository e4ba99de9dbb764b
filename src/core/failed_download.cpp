#include "core/failed_download.hpp"

#include <string>

#include "core/utf8.hpp"

namespace tokenmill {

bool is_lfs_pointer(std::string_view head) {
  return trimmed(skip_bom(head)).starts_with("version https://git-lfs.github.com/spec");
}

bool is_web_page(std::string_view head) {
  head = trimmed(skip_bom(head));
  if (!head.starts_with('<')) return false;
  const std::string start = lowercase_ascii(head.substr(0, 200));
  return start.starts_with("<!doctype html") || start.starts_with("<html") ||
         (start.starts_with("<?xml") && start.find("<error>") != std::string::npos);
}

}  // namespace tokenmill
