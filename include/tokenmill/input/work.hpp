#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tokenmill/input/input_list.hpp"
#include "tokenmill/input/plan.hpp"

namespace tokenmill {

/// What is left of the corpus without `done`, which is sorted and does not overlap.
std::vector<Part> uncovered(const InputList& inputs, std::span<const Part> done);

/// A plan over some gaps in the corpus. The byte space decides only where they are divided; their
/// own ends stay exact, however far off an input's weight is.
class Work {
 public:
  /// `inputs` must outlive this.
  Work(const InputList& inputs, std::vector<Part> gaps, std::optional<uint64_t> part_size,
       uint64_t ranks);

  [[nodiscard]] const Plan& plan() const { return plan_; }

  /// It may be empty.
  [[nodiscard]] Part part(uint64_t number) const;

 private:
  const InputList& inputs_;
  std::vector<Part> gaps_;
  std::vector<ByteRange> ranges_;
  Plan plan_;
};

}  // namespace tokenmill
