// --remove. Only the leader reads a list. All ranks call these.

#pragma once

#include <cstdint>
#include <vector>

#include "curate/curation_job.hpp"
#include "report/curation.hpp"

namespace tokenmill {

/// The spare memory that `remove_listed` needs. With little, it takes more passes.
inline constexpr uint64_t kMinListMemory = 24 * kMiB;

struct ValueList {
  uint64_t lines = 0;
  /// Of its values, whatever their order.
  uint64_t hash = 0;
};

/// Reads each list once, and throws for one that is empty or cannot be read.
std::vector<ValueList> survey_lists(const World& world, const CurateOptions& options);

/// Removes the documents that the list of that number names, and warns of values that none has.
ListTotal remove_listed(const CurationJob& job, size_t number, const ValueList& list);

}  // namespace tokenmill
