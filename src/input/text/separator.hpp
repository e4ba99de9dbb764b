#pragma once

#include <cstddef>
#include <string>
#include <string_view>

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

  /// More bytes than any match looks at.
  [[nodiscard]] size_t reach() const { return 5 * text_.size() + 4; }

  /// The length of the match at the start of `bytes`, or zero. `bytes` starts with `first()`, and
  /// is `reach()` long unless the file ends.
  [[nodiscard]] size_t match(std::string_view bytes) const;

 private:
  std::string text_;
};

/// Appends `bytes` to `text` without a CR before LF and a byte order mark after LF.
void append_text(std::string_view bytes, std::string& text);

}  // namespace tokenmill
