#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/task_context.hpp"
#include "input/input_list.hpp"
#include "input/read_hash_log.hpp"
#include "input/read_options.hpp"
#include "input/record.hpp"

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
  /// way up to a part. After it has thrown, only `close` may follow.
  RecordReader(const InputList& inputs, const ReadOptions& options, uint64_t memory,
               TaskContext* task = nullptr);
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  ~RecordReader();

  void open(const Part& part);

  /// The next record, which lasts until the next call, or null at the end of the part. Throws
  /// MemoryShortage for one that does not fit, and Error for a damaged file unless it is salvaged.
  const Record* next();

  /// Ends the reading that `open` began and returns all that it looked at. Throws if the file was
  /// written to meanwhile.
  std::vector<Extent> close();

 private:
  class Files;
  std::unique_ptr<Files> files_;
};

}  // namespace tokenmill
