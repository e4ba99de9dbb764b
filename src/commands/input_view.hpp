#pragma once

#include <memory>

#include "commands/convert.hpp"
#include "core/memory_budget.hpp"
#include "input/input_list.hpp"

namespace tokenmill {

/// The ranks that see the very same input files. Other hosts may have copies of their own, with
/// other time stamps and at other paths.
class InputView {
 public:
  /// Lists the inputs into `inputs`, once for each view. Throws unless all views hold the same.
  InputView(const World& world, const ConvertOptions& options, const MemoryBudget& budget,
            InputList& inputs);

  /// Throws if an input has been written to since. Each rank looks at its share.
  void check_unchanged(const InputList& inputs) const;

 private:
  std::unique_ptr<Group> ranks_;
};

}  // namespace tokenmill
