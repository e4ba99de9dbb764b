#pragma once

#include <cstdint>
#include <string>

namespace tokenmill {

/// The one progress line of a job: a bar that is redrawn on a terminal, a line now and then in a
/// log. It only makes the text.
class ProgressLine {
 public:
  /// `reused` of the `total` bytes were done by earlier runs, and do not count towards the rate.
  ProgressLine(uint64_t total, uint64_t reused, bool terminal)
      : total_(total), reused_(reused), terminal_(terminal) {}

  /// What to print, often nothing, when this run has done `bytes` in `seconds`.
  std::string update(uint64_t bytes, double seconds);

  /// What to print before any other message.
  std::string clear();

 private:
  uint64_t total_;
  uint64_t reused_;
  bool terminal_;
  double shown_at_ = 0;  // Zero while nothing is shown.
};

}  // namespace tokenmill
