#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cluster/world.hpp"
#include "core/memory_budget.hpp"
#include "input/input_list.hpp"
#include "input/listing.hpp"

namespace tokenmill {

struct InputPaths {
  /// Files, folders, globs and @lists.
  std::vector<std::string> arguments;
  /// Never an input, even if it lies inside one.
  fs::path output;
  /// The leader's is updated.
  Listing& listing;
};

/// The ranks that see the very same input files. Other hosts may have copies of their own, with
/// other time stamps and at other paths.
class InputView {
 public:
  /// Lists the inputs into `inputs`, once for each view. Throws unless all views hold the same.
  InputView(const World& world, const InputPaths& paths, const MemoryBudget& budget,
            InputList& inputs);

  /// Throws if an input has been written to since. Each rank looks at its share.
  void check_unchanged(const InputList& inputs) const;

 private:
  std::unique_ptr<Group> ranks_;
};

}  // namespace tokenmill
