#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "curate/sources.hpp"
#include "dataset/column_reader.hpp"

namespace tokenmill {

/// A value of the field that --prefer names, as words of which the least is the most preferred. It
/// is never all zeros, which is the priority of --against.
using Priority = std::array<uint64_t, 4>;

/// Numbers and booleans are compared by value, and strings by their first 31 bytes. A string beats
/// a number, and any value beats null. Unset for a list, an object or binary data.
std::optional<Priority> priority_of(const KeptValue& value);

/// The priorities of a shard's documents, in order.
class PriorityReader {
 public:
  PriorityReader(const ShardReader& shard, const std::string& field)
      : field_(field), column_(shard, field) {}

  /// Throws for a value that has no order.
  Priority next();

 private:
  std::string field_;
  ColumnReader column_;
};

}  // namespace tokenmill
