#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "checkpoint/committed.hpp"
#include "commands/memory_plan.hpp"
#include "commands/record_batch.hpp"
#include "commands/setup.hpp"
#include "dataset/shard_writer.hpp"
#include "input/record_reader.hpp"

namespace tokenmill {

/// One rank's way from bytes to shards.
class Mill {
 public:
  /// `bytes` is about how much it will convert. `beat` is called every few milliseconds; if it
  /// throws Stopped, the records done so far are still committed.
  Mill(const Setup& setup, uint64_t bytes, uint64_t part_size, std::function<void()> beat,
       Committed& committed);

  void convert(const Part& part);
  /// Must follow the last `convert`, also one that throws.
  void wait_for_disk() { writer_.wait_for_disk(); }

  /// During `convert`: all records before this are done.
  [[nodiscard]] Position reached() const { return reached_; }
  /// During `convert`: leaves the records from `end` on, which must be past `reached`, to another.
  void end_at(Position end) { end_ = end; }

  /// How much of the time goes into reading, in files that must be read up to a range.
  [[nodiscard]] double reading_share() const;

 private:
  using Clock = std::chrono::steady_clock;

  std::function<void(const Record&)> media_fetcher();
  void write_shard();
  Position write_records(Position begin, Position limit, Tally& tally);
  const Record* next_record();
  [[nodiscard]] bool ends_file(const Record& record) const;
  [[nodiscard]] bool is_past_end(const Record& record) const;
  void write_record(const Record& record, Tally& tally);
  void write_text(const Record& record, Tally& tally);
  void write_conversation(const Record& record, Tally& tally);
  void reject_if_bad(std::optional<Drop> drop, std::string_view problem);
  void commit(const Part& part, const Tally& tally);

  const Setup& setup_;
  const InputList& inputs_;
  std::function<void()> beat_;
  Committed& committed_;
  MemoryShares shares_;
  uint64_t max_inputs_;
  uint64_t longest_shard_;
  RecordReader reader_;
  RecordBatch batch_;
  std::unique_ptr<Encoder> encoder_;
  ShardWriter writer_;
  std::optional<TextDocumentBuilder> text_sampler_;  // One of these two.
  std::optional<ChatDocumentBuilder> chat_sampler_;
  UncutLengths uncut_;  // Of the open shard.

  Position reached_;
  Position end_;
  Position origin_;  // Of the record being written.
  Clock::duration reading_time_{};
  Clock::duration whole_time_{};
};

}  // namespace tokenmill
