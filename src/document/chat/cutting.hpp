#pragma once

#include <cstdint>
#include <span>

namespace tokenmill {

/// The ids of one question or answer. What is kept of it is always its start.
struct Segment {
  uint64_t begin = 0;
  uint64_t size = 0;
  /// How many ids must stay for its images and videos to be whole.
  uint64_t media_end = 0;
  bool is_trained = false;
  uint64_t kept = 0;
};

/// What is left of a document after the cut.
struct Remains {
  uint64_t tokens = 0;
  uint64_t trained = 0;
  bool lost_media = false;
};

Remains remains_of(std::span<const Segment> segments);

/// Whether some of an answer is kept, but not the end of its question. The header that starts an
/// answer is the end of the question's segment.
bool has_lost_header(std::span<const Segment> segments);

/// These set `kept`. The first keeps the start of the whole.
void cut_end(std::span<Segment> segments, uint64_t max_length);

/// LLaMA-Factory's rule, turn by turn from the first or from the last: the shorter of question and
/// answer is spared, or else both shrink in proportion. For a pair, `longest_answer` is that of
/// both sides, so that they keep the same prompt.
void cut_turns(std::span<Segment> segments, uint64_t max_length, bool from_last,
               uint64_t longest_answer = 0);

}  // namespace tokenmill
