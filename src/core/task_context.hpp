#pragma once

namespace tokenmill {

/// Given to a step that can run for long, such as a read. The step calls `poll` every few
/// milliseconds, so that its owner can report progress, answer other ranks or stop it.
class TaskContext {
 public:
  /// Throws to stop the step.
  virtual void poll() = 0;

 protected:
  TaskContext() = default;
  TaskContext(const TaskContext&) = default;
  TaskContext& operator=(const TaskContext&) = default;
  ~TaskContext() = default;
};

}  // namespace tokenmill
