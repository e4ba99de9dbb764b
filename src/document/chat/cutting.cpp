#include "document/chat/cutting.hpp"

#include <algorithm>

namespace tokenmill {
namespace {

// In doubles, and dividing first: integers round some cases the other way.
uint64_t budget_for_answer(uint64_t question, uint64_t answer, uint64_t budget) {
  if (2 * answer < budget) return budget;
  if (2 * question < budget) return budget - question;
  const double share = static_cast<double>(answer) / static_cast<double>(question + answer);
  return static_cast<uint64_t>(static_cast<double>(budget) * share);
}

}  // namespace

Remains remains_of(std::span<const Segment> segments) {
  Remains remains;
  for (const Segment& segment : segments) {
    remains.tokens += segment.kept;
    remains.trained += segment.is_trained ? segment.kept : 0;
    remains.lost_media = remains.lost_media || segment.kept < segment.media_end;
  }
  return remains;
}

bool has_lost_header(std::span<const Segment> segments) {
  for (size_t turn = 0; turn + 1 < segments.size(); turn += 2) {
    if (segments[turn].kept < segments[turn].size && segments[turn + 1].kept > 0) return true;
  }
  return false;
}

void cut_end(std::span<Segment> segments, uint64_t max_length) {
  for (Segment& segment : segments) {
    segment.kept = std::min(segment.size, max_length);
    max_length -= segment.kept;
  }
}

void cut_turns(std::span<Segment> segments, uint64_t max_length, bool from_last,
               uint64_t longest_answer) {
  for (size_t done = 0; done < segments.size(); done += 2) {
    const size_t turn = from_last ? segments.size() - 2 - done : done;
    Segment& question = segments[turn];
    Segment& answer = segments[turn + 1];
    const uint64_t wanted = std::max(answer.size, longest_answer);
    const uint64_t granted =
        max_length == 0 ? 0
                        : std::min(wanted, budget_for_answer(question.size, wanted, max_length));
    answer.kept = std::min(answer.size, granted);
    question.kept = std::min(question.size, max_length - granted);
    max_length -= question.kept + granted;
  }
}

}  // namespace tokenmill
