#include "input/input_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"

namespace tokenmill {
namespace {

uint64_t scaled(uint64_t value, uint64_t times, uint64_t over) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<uint64_t>(Wide{value} * times / over);
}

}  // namespace

InputList::InputList(std::vector<char> paths, std::vector<Entry> entries)
    : paths_(std::move(paths)), entries_(std::move(entries)) {}

void InputList::lay_out() {
  for (uint64_t input = 0, number = 0; small_files_ && input < size(); ++input) {
    if (shape(input).ignored == Ignored::no) small_files_->renumber(input, number++);
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.shape.ignored != Ignored::no; });
  starts_.assign(1, 0);
  starts_.reserve(entries_.size() + 1);
  for (const Entry& entry : entries_) starts_.push_back(starts_.back() + entry.shape.weight);
}

uint64_t InputList::memory_for(uint64_t files, uint64_t path_bytes) {
  return files * (sizeof(Entry) + sizeof(uint64_t)) + path_bytes;
}

std::string_view InputList::path(uint64_t input) const {
  return {paths_.data() + entries_[input].path_start, entries_[input].path_length};
}

std::string_view InputList::location(uint64_t input) const {
  const std::string_view shown = path(input);
  return entries_[input].has_secret ? std::string_view(shown.data() + shown.size()) : shown;
}

uint64_t InputList::file_bytes() const {
  uint64_t bytes = 0;
  for (const Entry& entry : entries_) bytes += entry.stamp.size;
  return bytes;
}

void InputList::check_stamp(uint64_t input, FileStamp now) const {
  if (now == stamp(input)) return;
  throw Error("{} changed while it was being read; when it is complete, run the same command again",
              path(input));
}

Position InputList::end_of(uint64_t input) const {
  const InputShape& own = shape(input);
  if (own.is_sequential) return {input, kOpenEnd};
  return {input, own.rows > 0 ? own.rows : own.weight};
}

Position InputList::start_at(Position at) const {
  while (at.input < size() && at >= end_of(at.input)) at = {at.input + 1, 0};
  return at;
}

uint64_t InputList::byte_of(Position at) const {
  if (at.input == size()) return total_bytes();
  if (at >= end_of(at.input)) return starts_[at.input + 1];
  const InputShape& own = shape(at.input);
  const uint64_t byte = own.rows > 0 ? scaled(at.offset, own.weight, own.rows) : at.offset;
  return starts_[at.input] + std::min(byte, own.weight - 1);
}

Position InputList::position_in(uint64_t input, uint64_t byte) const {
  const InputShape& own = shape(input);
  byte -= starts_[input];
  if (byte == own.weight) return end_of(input);
  return {input, own.rows > 0 ? scaled(byte, own.rows, own.weight) : byte};
}

Part InputList::part(uint64_t begin, uint64_t end) const {
  const auto input_holding = [&](uint64_t byte) {
    const auto after = std::upper_bound(starts_.begin(), starts_.end(), byte);
    return static_cast<uint64_t>(after - starts_.begin()) - 1;
  };
  return {position_in(input_holding(begin), begin), position_in(input_holding(end - 1), end)};
}

std::string InputList::describe(Position at) const {
  return fmt::format("{}, {} {}", path(at.input), shape(at.input).rows > 0 ? "row" : "byte",
                     at.offset);
}

InputNames::InputNames(const InputList& inputs)
    : inputs_(inputs), current_folder_(fs::current_path()) {
  if (inputs.size() == 0) return;
  std::string shared = absolute(0);
  for (uint64_t input = 1; input < inputs.size(); ++input) {
    const std::string path = absolute(input);
    shared.erase(std::mismatch(shared.begin(), shared.end(), path.begin(), path.end()).first,
                 shared.end());
  }
  shared_ = shared.rfind('/') + 1;
}

std::string InputNames::absolute(uint64_t input) const {
  return absolute_path(current_folder_, inputs_.path(input));
}

}  // namespace tokenmill
