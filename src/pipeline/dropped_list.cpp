#include "pipeline/dropped_list.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "dataset/rejected_list.hpp"

namespace tokenmill {

// A few ranks send at a time, so that the leader's memory does not grow with their number.
void gather_notes(const Group& ranks, RecordNotes& notes) {
  constexpr uint64_t kRanksAtOnce = 8;
  const auto gather_in_turns = [&]<class T>(const std::vector<T>& own, auto take) {
    if (ranks.max(ranks.is_leader() ? 0 : own.size()) == 0) return;
    for (uint64_t first = 1; first < ranks.size(); first += kRanksAtOnce) {
      const bool sends = ranks.rank() >= first && ranks.rank() < first + kRanksAtOnce;
      take(ranks.gather(sends ? own : std::vector<T>()));
    }
  };
  for (KeyCounts* counts : {&notes.unused_fields, &notes.ignored_members}) {
    const std::string lines = counts->serialize();
    gather_in_turns(std::vector<char>(lines.begin(), lines.end()),
                    [&](const std::vector<char>& all) {
                      counts->add_serialized({all.data(), all.size()});
                    });
  }
  for (size_t reason = 0; reason < notes.dropped.size(); ++reason) {
    gather_in_turns(notes.dropped[reason],
                    [&](const std::vector<Position>& all) { notes.merge_dropped(reason, all); });
  }
}

void write_dropped_list(const Layout& layout, const InputList& inputs, const RecordNotes& notes) {
  std::vector<std::pair<Position, size_t>> records;
  for (size_t reason = 0; reason < notes.dropped.size(); ++reason) {
    for (const Position origin : notes.dropped[reason]) records.emplace_back(origin, reason);
  }
  if (records.empty()) return;
  std::sort(records.begin(), records.end());
  RejectedList list(layout.dropped());
  for (const auto& [origin, reason] : records) {
    list.add(inputs.path(origin.input), origin.offset, kDropReasons.at(reason).name, "");
  }
  list.commit();
}

}  // namespace tokenmill
