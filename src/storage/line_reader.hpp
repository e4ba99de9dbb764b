#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/numbers.hpp"
#include "storage/file.hpp"

namespace tokenmill {

/// Reads a file line by line. Unlike a stream, it cannot mistake a failed read for the end.
class LineReader {
 public:
  explicit LineReader(const fs::path& path) : file_(File::open(path)) {}

  /// Sets `line` to the next line, without its newline. False at the end of the file.
  bool read(std::string& line) {
    line.clear();
    while (!unread_.empty() || fill()) {
      const size_t end = unread_.find('\n');
      line += unread_.substr(0, end);
      unread_.remove_prefix(end == std::string_view::npos ? unread_.size() : end + 1);
      if (end != std::string_view::npos) return true;
    }
    return !line.empty();
  }

 private:
  bool fill() {
    unread_ = {block_.data(), file_.read_at(offset_, block_)};
    offset_ += unread_.size();
    return !unread_.empty();
  }

  File file_;
  uint64_t offset_ = 0;
  std::vector<char> block_ = std::vector<char>(64 * kKiB);
  std::string_view unread_;
};

}  // namespace tokenmill
