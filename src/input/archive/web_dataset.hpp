#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/archive/member_stream.hpp"

namespace tokenmill {

/// A WebDataset sample: consecutive members whose names are equal up to the first dot of their last
/// part, such as 0001.jpg and 0001.json.
class WebDatasetSample {
 public:
  struct Member {
    ArchiveEntry entry;
    std::string content;
  };

  /// Whether a sample can start with this member: it is an image, or a small JSON file.
  static bool can_start_with(const ArchiveEntry& entry);

  /// Takes the members of the next sample. Only its first JSON file and its images are held.
  /// `memory` is what it may use.
  WebDatasetSample(MemberStream& members, const ReadOptions& options, const ReadMemory& memory);

  std::optional<Member> record;
  std::vector<Member> images;
  /// The names of its other members.
  std::vector<std::string> others;
  /// Of all members.
  uint64_t bytes = 0;
  uint64_t memory_held = 0;
  /// Why it could not be read whole, if so.
  std::optional<std::string> damage;

 private:
  Member hold(MemberStream& members, const ReadMemory& memory);
};

}  // namespace tokenmill
