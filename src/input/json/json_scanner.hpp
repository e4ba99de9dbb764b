#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tokenmill {

/// Finds where one JSON value ends, from its bytes given in pieces. It follows only strings and
/// brackets, and leaves the rest to the parser.
class JsonScanner {
 public:
  /// Returns how many of the bytes belong to the value, whose first must not be white space.
  size_t scan(std::string_view bytes);

  [[nodiscard]] bool is_done() const { return done_; }
  [[nodiscard]] bool is_in_string() const { return in_string_; }
  /// Whether more must follow.
  [[nodiscard]] bool is_open() const { return in_string_ || depth_ > 0; }
  /// A string ran into a line end, so what is inside strings is no longer known.
  [[nodiscard]] bool is_lost() const { return lost_; }
  [[nodiscard]] uint64_t depth() const { return depth_; }

  /// Bounds what holding and parsing it takes: its bytes, its unescaped strings, and the parser's
  /// four bytes for each token.
  [[nodiscard]] uint64_t memory() const { return 2 * bytes_ + 4 * tokens_; }

 private:
  size_t scan_string(std::string_view bytes, size_t at);

  uint64_t bytes_ = 0;
  uint64_t tokens_ = 0;
  uint64_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  bool done_ = false;
  bool lost_ = false;
};

}  // namespace tokenmill
