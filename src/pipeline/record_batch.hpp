#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "input/record_reader.hpp"

namespace tokenmill {

/// Reads a few records ahead, so that the disk can fetch their media all at once. One at a time,
/// headers that are not in the page cache take several times as long as all the rest.
class RecordBatch {
 public:
  /// `prefetch` is given each short record before any of its batch is given out. Without it, no
  /// record is read ahead. With it, the records must have fields.
  RecordBatch(RecordReader& reader, std::function<void(const Record&)> prefetch)
      : reader_(reader), prefetch_(std::move(prefetch)) {}

  void open(const Part& part) {
    reader_.open(part);
    records_.clear();
    next_ = 0;
  }

  /// Whether the reader has gone past the last record given out.
  [[nodiscard]] bool is_ahead() const { return next_ < records_.size(); }

  const Record* next() {
    if (!prefetch_) return reader_.next();
    if (!is_ahead()) fill();
    return is_ahead() ? &records_[next_++] : nullptr;
  }

 private:
  static constexpr size_t kMaxRecords = 64;
  static constexpr size_t kLongestCopied = 8 * kKiB;
  static constexpr size_t kMaxValuesCopied = 256;

  // A long record is not copied, and so must be the last that the reader has given.
  void fill() {
    records_.clear();
    next_ = 0;
    copies_.clear();
    extras_.clear();
    copies_.root.items.reserve(kMaxRecords);  // So that the copies never move.
    for (const Record* record = nullptr;
         records_.size() < kMaxRecords && (record = reader_.next()) != nullptr;) {
      Record& held = records_.emplace_back(*record);
      if (held.drop || held.inner != nullptr || held.size > kLongestCopied ||
          held.values > kMaxValuesCopied || !copy_extra(held))
        return;
      held.fields = &copies_.root.items.emplace_back(copies_.keep(*held.fields));
      for (SourceSpan& span : held.spans) span.bytes = copies_.keep(span.bytes);
      prefetch_(held);
    }
  }

  // False if the values are too long to be copied.
  bool copy_extra(Record& record) {
    if (record.extra.empty()) return true;
    uint64_t size = 0;
    for (const ExtraValue& extra : record.extra) size += extra.value.text.size();
    if (size > kLongestCopied) return false;
    std::vector<ExtraValue>& copy = extras_.emplace_back(record.extra.begin(), record.extra.end());
    for (ExtraValue& extra : copy) extra.value.text = copies_.keep(extra.value.text);
    record.extra = copy;
    record.found_fields = copies_.keep(record.found_fields);
    return true;
  }

  RecordReader& reader_;
  std::function<void(const Record&)> prefetch_;
  std::vector<Record> records_;
  FieldTree copies_;
  std::vector<std::vector<ExtraValue>> extras_;
  size_t next_ = 0;
};

}  // namespace tokenmill
