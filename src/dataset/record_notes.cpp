#include "dataset/record_notes.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "dataset/shard_reader.hpp"

namespace tokenmill {
namespace {

constexpr const char* kUnusedFieldsArray = "notes/unused_fields";
constexpr const char* kIgnoredMembersArray = "notes/ignored_members";

std::string dropped_array(size_t reason) {
  return fmt::format("notes/dropped_{}", kDropReasons.at(reason).name);
}

}  // namespace

void KeyCounts::add_key(std::string_view key) {
  constexpr size_t kMaxKeyBytes = 100;
  add(printable(key.substr(0, character_start(key, kMaxKeyBytes))), 1);
}

void KeyCounts::add(const std::string& name, uint64_t count) {
  (name == kOthers ? others_ : counts_[name]) += count;
  if (counts_.size() <= kMaxKeys) return;
  others_ += counts_.rbegin()->second;
  counts_.erase(std::prev(counts_.end()));
}

void KeyCounts::add_serialized(std::string_view lines) {
  for (size_t end = 0; (end = lines.find('\n')) != std::string_view::npos;) {
    const std::string_view line = lines.substr(0, end);
    const size_t space = line.find(' ');
    add(std::string(line.substr(space + 1)), parse_count(line.substr(0, space)).value_or(0));
    lines.remove_prefix(end + 1);
  }
}

std::map<std::string, uint64_t> KeyCounts::counts() const {
  std::map<std::string, uint64_t> all = counts_;
  if (others_ > 0) all.emplace(kOthers, others_);
  return all;
}

std::string KeyCounts::serialize() const {
  std::string lines;
  for (const auto& [name, count] : counts()) lines += fmt::format("{} {}\n", count, name);
  return lines;
}

void RecordNotes::merge_dropped(size_t reason, std::span<const Position> origins) {
  if (origins.empty()) return;
  std::vector<Position>& list = dropped.at(reason);
  list.insert(list.end(), origins.begin(), origins.end());
  if (!std::is_sorted(list.begin(), list.end())) std::sort(list.begin(), list.end());
  if (list.size() <= kMaxListed) return;
  list.resize(kMaxListed);
  list.shrink_to_fit();  // The quality filters have dozens of reasons.
}

void RecordNotes::add(const RecordNotes& other) {
  for (const auto& [name, count] : other.unused_fields.counts()) unused_fields.add(name, count);
  ignored_members.add_serialized(other.ignored_members.serialize());
  for (size_t reason = 0; reason < dropped.size(); ++reason) {
    merge_dropped(reason, other.dropped[reason]);
  }
}

void RecordNotes::add(const ShardReader& shard) {
  if (!shard.has("notes")) return;
  if (shard.has(kUnusedFieldsArray)) unused_fields.add_serialized(shard.text(kUnusedFieldsArray));
  if (shard.has(kIgnoredMembersArray))
    ignored_members.add_serialized(shard.text(kIgnoredMembersArray));
  for (size_t reason = 0; reason < dropped.size(); ++reason) {
    const std::string name = dropped_array(reason);
    if (shard.has(name)) merge_dropped(reason, shard.rows<Position>(name));
  }
}

std::vector<Array> RecordNotes::arrays() {
  std::vector<Array> arrays;
  serialized_fields_ = unused_fields.serialize();
  if (!serialized_fields_.empty()) arrays.push_back({kUnusedFieldsArray, serialized_fields_, 1});
  serialized_members_ = ignored_members.serialize();
  if (!serialized_members_.empty())
    arrays.push_back({kIgnoredMembersArray, serialized_members_, 1});
  for (size_t reason = 0; reason < dropped.size(); ++reason) {
    if (dropped[reason].empty()) continue;
    arrays.push_back(Array::of_rows<Position>(dropped_array(reason), dropped[reason]));
  }
  return arrays;
}

}  // namespace tokenmill
