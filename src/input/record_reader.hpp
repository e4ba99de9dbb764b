#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/task_context.hpp"
#include "input/input_list.hpp"
#include "input/read_hash_log.hpp"
#include "input/read_options.hpp"
#include "input/record.hpp"
#include "input/window.hpp"

namespace tokenmill {

/// Reads the records of a part, across files and formats. Parts that tile the corpus give each
/// record once, wherever their boundaries fall. A part that begins after the last record read
/// goes on from there, without unpacking its file again.
class RecordReader {
 public:
  /// What a reader takes beside its share for large records.
  static constexpr uint64_t kFixedMemory = 4 * kMiB;

  /// `memory` is the share for large records and for unpacking. `inputs` must be laid out, and
  /// outlive the reader. `task`, if given, is polled for each block that is read, also on the long
  /// way up to a part, and remote inputs are then fetched ahead. After it has thrown, only `close`
  /// may follow.
  RecordReader(const InputList& inputs, const ReadOptions& options, uint64_t memory,
               TaskContext* task = nullptr);
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  ~RecordReader();

  /// From now on, `next` also gives a record for each member of an archive that is not read.
  void report_ignored_members();

  /// For a sampler: these ranges will be read next, in order.
  void expect(const std::vector<InputRange>& ranges);

  void open(const Part& part);

  /// The next record, which lasts until the next call, or null at the end of the part. Throws
  /// MemoryShortage for one that does not fit, and Error for a damaged file unless it is salvaged.
  const Record* next();

  /// In a file with bookmarks: what lets a reader of a later part start after the last record, and
  /// not at the start of the file. Empty if there is none now.
  [[nodiscard]] std::string bookmark() const;

  /// Before the first `open`, whose part must begin in the file of that bookmark.
  void start_from(std::string bookmark);

  /// Ends the reading that `open` began and returns all that it looked at. Throws if the file was
  /// written to meanwhile.
  std::vector<Extent> close();

 private:
  class Files;
  std::unique_ptr<Files> files_;
};

/// Where a record came from, as a dataset stores it.
struct RecordOrigin {
  RecordOrigin() = default;
  RecordOrigin(const InputList& inputs, const Record& record)
      : path(record.inner != nullptr ? record.inner->path : inputs.path(record.position.input)),
        position(record.inner != nullptr ? Position{record.inner->key, record.inner->offset}
                                         : record.position) {}

  std::string_view path;
  /// Its input is only a key for the path.
  Position position;
};

/// "books.jsonl, byte 1048213", or "books.tar::a.jsonl, byte 52".
std::string describe_origin(const InputList& inputs, const Record& record);

}  // namespace tokenmill
