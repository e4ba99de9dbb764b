#include "document/chat/cutting.hpp"

#include <algorithm>

namespace tokenmill {
namespace {

// In doubles, and dividing first: integers round some cases the other way.
uint64_t room_for_answer(uint64_t question, uint64_t answer, uint64_t room) {
  if (2 * answer < room) return room;
  if (2 * question < room) return room - question;
  const double share = static_cast<double>(answer) / static_cast<double>(question + answer);
  return static_cast<uint64_t>(static_cast<double>(room) * share);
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

void cut_end(std::span<Segment> segments, uint64_t most) {
  for (Segment& segment : segments) {
    segment.kept = std::min(segment.size, most);
    most -= segment.kept;
  }
}

void cut_turns(std::span<Segment> segments, uint64_t most, bool from_last,
               uint64_t longest_answer) {
  for (size_t done = 0; done < segments.size(); done += 2) {
    const size_t turn = from_last ? segments.size() - 2 - done : done;
    Segment& question = segments[turn];
    Segment& answer = segments[turn + 1];
    const uint64_t wanted = std::max(answer.size, longest_answer);
    const uint64_t granted =
        most == 0 ? 0 : std::min(wanted, room_for_answer(question.size, wanted, most));
    answer.kept = std::min(answer.size, granted);
    question.kept = std::min(question.size, most - granted);
    most -= question.kept + granted;
  }
}

}  // namespace tokenmill
