#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "checkpoint/committed.hpp"
#include "checkpoint/job_identity.hpp"
#include "dataset/shard_writer.hpp"
#include "document/document_builder.hpp"
#include "input/record_reader.hpp"
#include "pipeline/memory_plan.hpp"
#include "pipeline/output.hpp"
#include "pipeline/pass.hpp"
#include "pipeline/record_batch.hpp"

namespace tokenmill {

/// How the caller stays in charge while a part is converted.
class PartControl : public TaskContext {
 public:
  virtual ~PartControl() = default;

  /// Called every few milliseconds, also during a long read. It may move `end` back, to leave the
  /// later records to another rank. If it throws Stopped, the records so far are still committed.
  void poll() override = 0;

  /// Called once a shard's first record has been read, or its reader has found none.
  virtual void on_arrival(const RecordReader& /*reader*/) {}

  /// Where the part ends. It must stay past PartConverter::reached.
  Position end;
};

/// Converts parts of the corpus into shards, on one rank.
class PartConverter final : private DocumentSink {
 public:
  /// `bytes` is about how much it will convert in all.
  PartConverter(const Pass& pass, const JobIdentity& identity, const Output& output, uint64_t bytes,
                uint64_t part_size, PartControl& control, Committed& committed);

  /// As RecordReader::start_from.
  void start_from(std::string bookmark) { reader_.start_from(std::move(bookmark)); }

  /// Converts the records from `begin` to the control's `end`.
  void convert(Position begin);
  /// Must follow the last `convert`, also one that throws.
  void wait_for_disk() { writer_.wait_for_disk(); }

  /// During `convert`: all records before this are done.
  [[nodiscard]] Position reached() const { return reached_; }
  /// How much of the time goes into reading, in files that must be read up to a range.
  [[nodiscard]] double reading_share() const;

 private:
  using Clock = std::chrono::steady_clock;

  std::function<void(const Record&)> media_fetcher();
  void write_shard();
  Position write_records(Position begin, Position limit, Tally& tally);
  const Record* next_record();
  [[nodiscard]] bool is_past_end(const Record& record) const;
  void write_record(const Record& record, Tally& tally);
  void list_dropped(Drop drop, std::string_view problem);
  void count_empty_files(const Part& part, Tally& tally);
  void commit(const Part& part, Tally tally);

  /// For the lists that name a record by its input alone. In an Arrow file the offset is its row.
  [[nodiscard]] Position position() const {
    const bool is_row = record_->inner != nullptr && record_->inner->member_bytes == 0;
    return {record_->position.input, is_row ? record_->inner->offset : record_->position.offset};
  }

  TokenSink& ids() override { return writer_; }
  void end_document() override {
    const RecordOrigin origin(inputs_, *record_);
    writer_.end_document(origin.position, origin.path);
  }
  void abandon_document() override { writer_.abandon_document(); }
  void set_split_key(uint64_t pieces, uint64_t key) override { writer_.set_split_key(pieces, key); }
  void note_text(uint64_t bytes, uint64_t tokens) override {
    writer_.note_text(record_->position.input, {bytes, tokens});
  }
  void add_masked(const MaskedDocument& document) override {
    const RecordOrigin origin(inputs_, *record_);
    writer_.add_masked(document, origin.position, origin.path);
  }
  void set_fields(std::span<const KeptValue> values) override { writer_.set_fields(values); }
  void note_uncut_lengths(std::span<const uint64_t> lengths) override {
    uncut_.add(lengths, position());
  }
  void note_unused_keys(std::span<const std::string_view> keys) override {
    for (const std::string_view key : keys) notes_.unused_fields.add_key(key);
  }

  const InputList& inputs_;
  bool skip_bad_records_;
  bool is_file_a_document_;
  bool uses_file_names_;
  const DocumentRules& rules_;
  const JobIdentity& identity_;
  RecordMemory memory_;
  PartControl& control_;
  Committed& committed_;
  MemoryShares shares_;
  uint64_t max_inputs_;
  uint64_t longest_shard_;
  RecordReader reader_;
  RecordBatch batch_;
  std::unique_ptr<Encoder> encoder_;
  ShardWriter writer_;
  std::unique_ptr<DocumentBuilder> builder_;
  UncutLengths uncut_;  // These two are of the open shard.
  RecordNotes notes_;

  Position reached_;
  const Record* record_ = nullptr;  // The one being written.
  Clock::duration reading_time_{};
  Clock::duration whole_time_{};
};

}  // namespace tokenmill
