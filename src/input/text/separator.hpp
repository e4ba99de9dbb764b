#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/byte_search.hpp"
#include "input/read_options.hpp"

namespace tokenmill {

/// What stands between the documents of plain text: "\n" for lines, "\n\n" for paragraphs, nothing
/// for whole files. It is matched in raw bytes as if those that are not text (a CR before LF, a
/// byte order mark after LF) were gone.
class Separator {
 public:
  explicit Separator(const ReadOptions& options);

  [[nodiscard]] bool empty() const { return text_.empty(); }

  /// The byte that a match starts with. A match of "\n" starts at the LF, not at a CR before it.
  [[nodiscard]] char first() const { return text_.front(); }

  /// The first place where a match may start, or npos.
  [[nodiscard]] size_t find_candidate(std::string_view bytes) const {
    if (has_plain_start_) return find_byte_pair(bytes, text_[0], text_[1]);
    return empty() ? bytes.npos : bytes.find(first());
  }

  /// More bytes than any match looks at.
  [[nodiscard]] size_t reach() const { return 5 * text_.size() + 4; }

  /// The length of the match at the start of `bytes`, or zero. `bytes` starts with `first()`, and
  /// is `reach()` long unless the file ends.
  [[nodiscard]] size_t match(std::string_view bytes) const;

 private:
  std::string text_;
  bool has_plain_start_ = false;  // No other byte can stand between its first two.
};

/// False if `append_text` would leave nothing out.
bool has_bytes_beside_text(std::string_view bytes);

/// Appends `bytes` to `text` without a CR before LF and a byte order mark after LF.
void append_text(std::string_view bytes, std::string& text);

}  // namespace tokenmill
