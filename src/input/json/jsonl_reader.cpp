#include "input/json/jsonl_reader.hpp"

#include <algorithm>
#include <utility>

#include "core/utf8.hpp"
#include "input/json/json_scanner.hpp"

namespace tokenmill {

// A line starts at `begin` if the byte before is a line end, so that is where the search starts.
void JsonlReader::open(uint64_t begin, uint64_t end) {
  in_line_ = begin > 0;
  next_ = saturating_sub(begin, 1);
  end_ = end;
  window_.seek(next_);
}

void JsonlReader::shrink() {
  window_.shrink(next_);
  field_.shrink();
}

uint64_t JsonlReader::find_line_end(uint64_t from, uint64_t limit, uint64_t keep) {
  while (from < limit && window_.reach(std::min(keep, from), from + 1)) {
    const size_t found = window_.view(from).find('\n');
    if (found != std::string_view::npos) return from + found;
    from = window_.end();
  }
  return from;
}

bool JsonlReader::next(Record& record) {
  for (;;) {
    if (std::exchange(in_line_, false))
      next_ = find_line_end(next_, end_, Window::kKeepNothing) + 1;
    if (next_ >= end_ || !window_.reach(next_, next_ + 1)) return false;

    const uint64_t start = next_;
    record.position = {window_.input(), start};
    std::optional stop = find_line_end(start, start + Window::kOrdinaryRecord, start);
    if (*stop - start >= Window::kOrdinaryRecord) stop = find_long_line_end(start, record);
    if (!stop) return true;
    next_ = *stop + 1;
    if (parse(start, *stop, record)) return true;
    if (std::exchange(record.memory, 0) > 0) shrink();
  }
}

// Holds the line for as long as it fits. After that it is only measured, to tell a record that is
// too large for any run (a bad record) from one that is too large for this run's memory.
std::optional<uint64_t> JsonlReader::find_long_line_end(uint64_t start, Record& record) {
  JsonScanner scanner;
  uint64_t memory = 0;
  uint64_t stop = start;
  for (bool ended = false;
       !ended && window_.reach(memory <= context_.memory.for_record() ? start : stop, stop + 1);) {
    const std::string_view held = window_.view(stop);
    const std::string_view bytes = held.substr(0, held.find('\n'));
    ended = bytes.size() < held.size();
    for (std::string_view rest = bytes; !rest.empty();) {
      memory -= scanner.memory();
      rest.remove_prefix(scanner.scan(rest));
      memory += scanner.memory();
      if (scanner.is_done()) scanner = {};
    }
    stop += bytes.size();
    if (stop - start > context_.options.max_record_size) {
      next_ = stop;
      in_line_ = true;
      context_.maker.reject_too_large(record);
      shrink();
      return {};
    }
  }
  context_.maker.charge(record, memory, stop - start);
  return stop;
}

bool JsonlReader::parse(uint64_t start, uint64_t stop, Record& record) {
  std::string_view line = window_.view(start, stop);
  if (line.size() > context_.options.max_record_size) {
    context_.maker.reject_too_large(record);
    return true;
  }
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r"), line.size()));
  if (line.empty()) return false;
  field_.extract(line, record);
  if (stop < window_.size() || !record.drop) return true;

  // A last line with no line end, which stops inside an object, is what a cut-off file has.
  JsonScanner scanner;
  scanner.scan(line);
  if (line.front() != '{' || !scanner.is_open()) return true;
  window_.mark_damaged("its last record is cut short");
  return false;
}

}  // namespace tokenmill
