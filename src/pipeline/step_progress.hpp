#pragma once

#include <cstdint>

#include "core/numbers.hpp"
#include "pipeline/context.hpp"
#include "report/progress_line.hpp"

namespace tokenmill {

/// The progress line of a step whose work is divided beforehand. It shows the leader's progress as
/// that of the job, and so needs no messages.
class StepProgress {
 public:
  /// All ranks call it, each with the bytes that it will do.
  StepProgress(const Context& context, uint64_t own_bytes)
      : context_(context),
        own_(own_bytes),
        total_(context.world.sum(own_bytes)),
        line_(total_, 0, context.console.is_terminal()),
        start_(context.seconds()) {}
  StepProgress(const StepProgress&) = delete;
  StepProgress& operator=(const StepProgress&) = delete;
  ~StepProgress() { context_.console.progress(line_.clear()); }

  void add(uint64_t bytes) {
    if (!context_.world.is_leader() || own_ == 0) return;
    done_ += bytes;
    context_.console.progress(
        line_.update(scale(total_, done_, own_), context_.seconds() - start_));
  }

 private:
  const Context& context_;
  uint64_t own_;
  uint64_t total_;
  ProgressLine line_;
  double start_;
  uint64_t done_ = 0;
};

}  // namespace tokenmill
