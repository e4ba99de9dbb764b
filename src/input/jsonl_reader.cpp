#include "jsonl_reader.hpp"

#include <algorithm>
#include <utility>

namespace tokenmill {
namespace {

constexpr uint64_t kKeepNothing = UINT64_MAX;

}  // namespace

JsonlReader::JsonlReader(Window& window, const ReadOptions& options, uint64_t memory)
    : window_(window),
      field_(options.field),
      max_record_size_(options.max_record_size),
      memory_(memory) {}

// A line starts at `begin` if the byte before is a line end, so that is where the search starts.
void JsonlReader::open(Position begin, uint64_t end) {
  in_line_ = begin.offset > 0;
  next_ = minus(begin.offset, 1);
  end_ = end;
  window_.open({begin.input, next_});
}

uint64_t JsonlReader::find_line_end(uint64_t from, uint64_t limit, uint64_t keep) {
  limit = std::min(limit, window_.file_size());
  while (from < limit) {
    window_.reach(std::min(keep, from), from + 1);
    const size_t found = window_.view(from).find('\n');
    if (found != std::string_view::npos) return from + found;
    from = window_.end();
  }
  return from;
}

bool JsonlReader::next(Record& record) {
  for (;;) {
    if (std::exchange(swollen_, false)) {
      window_.shrink(next_);
      field_.shrink();
    }
    if (std::exchange(in_line_, false)) next_ = find_line_end(next_, end_, kKeepNothing) + 1;
    if (next_ >= end_) return false;

    const uint64_t start = next_;
    record.position = {window_.input(), start};
    const uint64_t stop = find_line_end(start, start + Window::kOrdinaryRecord, start);
    if (stop - start >= Window::kOrdinaryRecord) {
      if (read_long_line(start, record)) return true;
    } else {
      next_ = stop + 1;
      if (parse(window_.view(start, stop), record)) return true;
    }
  }
}

// Holds the line for as long as it fits. After that it is only measured, to tell a record that is
// too large for any run (a bad record) from one that is too large for this run's memory.
bool JsonlReader::read_long_line(uint64_t start, Record& record) {
  swollen_ = true;
  JsonCost cost;
  uint64_t stop = start;
  for (bool ended = false; !ended && stop < window_.file_size();) {
    window_.reach(cost.memory() <= memory_ ? start : stop, stop + 1);
    const std::string_view held = window_.view(stop);
    const std::string_view bytes = held.substr(0, held.find('\n'));
    ended = bytes.size() < held.size();
    cost.add(bytes);
    stop += bytes.size();
    if (stop - start > max_record_size_) {
      next_ = stop;
      in_line_ = true;
      reject_too_large(record);
      return true;
    }
  }
  if (cost.memory() > memory_) {
    throw MemoryShortage(
        fmt::format("{}: a record of {}", window_.describe(start), format_size(stop - start)),
        cost.memory(), stop - start);
  }
  next_ = stop + 1;
  if (!parse(window_.view(start, stop), record)) return false;
  record.memory = cost.memory();
  return true;
}

bool JsonlReader::parse(std::string_view line, Record& record) {
  const bool too_large = line.size() > max_record_size_;
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  const size_t first = line.find_first_not_of(" \t\r");
  if (too_large) {
    reject_too_large(record);
  } else if (first != std::string_view::npos) {
    field_.extract(line.substr(first), record);
  }
  return too_large || first != std::string_view::npos;
}

void JsonlReader::reject_too_large(Record& record) const {
  record.reject(Drop::too_large,
                fmt::format("the record is larger than {}; raise --max-record-size",
                            format_size(max_record_size_)));
}

}  // namespace tokenmill
