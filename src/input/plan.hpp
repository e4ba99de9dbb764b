#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/position.hpp"

namespace tokenmill {

/// The work that is left, divided into parts. Parts are worked out when asked for, not stored.
class Plan {
 public:
  /// With no `part_size`, every rank gets as many parts, none so large that losing it hurts.
  Plan(std::vector<ByteRange> ranges, std::optional<uint64_t> part_size, uint64_t ranks);

  [[nodiscard]] uint64_t parts() const { return first_part_.back(); }
  [[nodiscard]] uint64_t bytes() const { return bytes_before_.back(); }
  [[nodiscard]] ByteRange part(uint64_t number) const;

  /// The bytes in the parts before `number`, which may be `parts()`.
  [[nodiscard]] uint64_t bytes_before(uint64_t number) const;

  /// The first part of a rank's run, which ends where the next rank's begins. Runs are as equal
  /// in bytes as whole parts allow, and may be empty.
  [[nodiscard]] uint64_t first_part_of(uint64_t rank) const;

  /// The part that holds byte `at`, counted as `bytes_before` does.
  [[nodiscard]] uint64_t part_at(uint64_t at) const;

  /// Which of the ranges a part lies in.
  [[nodiscard]] size_t range_of(uint64_t number) const;
  [[nodiscard]] uint64_t part_size() const { return part_size_; }

 private:
  std::vector<ByteRange> ranges_;
  uint64_t ranks_;
  uint64_t part_size_;
  std::vector<uint64_t> first_part_{0};
  std::vector<uint64_t> bytes_before_{0};
};

}  // namespace tokenmill
