#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "input/input_list.hpp"
#include "input/plan.hpp"

namespace tokenmill {

/// What is left of the corpus without `done`, which is sorted and does not overlap.
std::vector<Part> uncovered(const InputList& inputs, std::span<const Part> done);

/// A plan over some gaps in the corpus. The byte space decides only where they are divided; their
/// own ends stay exact, however far off an input's weight is. The ranges here count the bytes of
/// the gaps laid end to end.
class Work {
 public:
  /// `inputs` must outlive this.
  Work(const InputList& inputs, std::vector<Part> gaps, std::optional<uint64_t> part_size,
       uint64_t ranks);

  [[nodiscard]] const Plan& plan() const { return plan_; }

  /// The range with which a rank starts.
  [[nodiscard]] ByteRange range_of(uint64_t rank) const;

  /// The start of `range`, as far as it lies in one of the plan's parts.
  [[nodiscard]] ByteRange first_piece(ByteRange range) const;
  /// The records of such a piece. There may be none.
  [[nodiscard]] Part part(ByteRange piece) const;

  /// Where to divide `rest`, so that the rank which is at its start and one which takes its end
  /// finish together. The second may have to read up to its range, and reading is `reading_share`
  /// of the time that a byte takes.
  [[nodiscard]] uint64_t fair_cut(ByteRange rest, double reading_share) const;

 private:
  [[nodiscard]] uint64_t corpus_byte(uint64_t at) const;

  const InputList& inputs_;
  std::vector<Part> gaps_;
  std::vector<ByteRange> ranges_;
  Plan plan_;
};

}  // namespace tokenmill
