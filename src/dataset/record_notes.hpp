#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/drop.hpp"
#include "core/position.hpp"
#include "dataset/array.hpp"

namespace tokenmill {

class ShardReader;

/// How often each of some names has occurred.
///
/// Only the first kMaxKeys keys in byte order are kept, and the others are counted together. That
/// rule gives the same result however the records were divided among shards.
class KeyCounts {
 public:
  static constexpr size_t kMaxKeys = 200;
  static constexpr std::string_view kOthers = "(other keys)";

  /// Counts one occurrence of a key as it stands in an input.
  void add_key(std::string_view key);
  /// Adds an entry of `counts`.
  void add(const std::string& name, uint64_t count);
  /// Adds one or more results of `serialize`, joined.
  void add_serialized(std::string_view lines);

  /// The keys are shortened and printable.
  [[nodiscard]] std::map<std::string, uint64_t> counts() const;
  [[nodiscard]] std::string serialize() const;

 private:
  std::map<std::string, uint64_t> counts_;
  uint64_t others_ = 0;
};

/// What a job notes about its records beyond their Tally. Each shard stores its own notes, so that
/// a resumed job reports the same as an uninterrupted one.
class RecordNotes {
 public:
  /// For each reason, only this many dropped records are listed: the first in the corpus.
  static constexpr size_t kMaxListed = 10'000;

  /// For a record that is dropped and is not bad. Records must come in order.
  void add_dropped(Position origin, Drop reason) {
    std::vector<Position>& list = dropped[reason.index()];
    if (list.size() < kMaxListed) list.push_back(origin);
  }
  /// `reason` is an index in kDropReasons. The positions may have any order.
  void merge_dropped(size_t reason, std::span<const Position> origins);

  void add(const RecordNotes& other);
  void add(const ShardReader& shard);

  /// Views of this object, to be stored with a shard.
  std::vector<Array> arrays();

  /// The keys of conversations that were present and not read.
  KeyCounts unused_fields;
  /// The members of archives that were not read, by their extension.
  KeyCounts ignored_members;
  /// By reason, each in the order of the corpus.
  std::array<std::vector<Position>, kDropReasons.size()> dropped;

 private:
  std::string serialized_fields_;
  std::string serialized_members_;
};

}  // namespace tokenmill
