#pragma once

#include <string_view>

namespace tokenmill {

/// Where a command's messages go while it runs. Its result is returned, not printed.
class Console {
 public:
  virtual ~Console() = default;

  /// A note or a warning, of one line.
  virtual void message(std::string_view text) = 0;
  /// The text of a ProgressLine.
  virtual void progress(std::string_view text) = 0;
  /// Whether a person is watching, so that the progress line can be redrawn.
  [[nodiscard]] virtual bool is_terminal() const = 0;
};

}  // namespace tokenmill
