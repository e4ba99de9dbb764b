#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "tokenmill/input/consumed.hpp"
#include "tokenmill/input/input_list.hpp"
#include "tokenmill/input/read_options.hpp"
#include "tokenmill/input/record.hpp"

namespace tokenmill {

/// Reads the records of a part, across files and formats. Parts that tile the corpus give each
/// record once, wherever their boundaries fall. To resume, open a part that begins at the position
/// of the first record not yet dealt with.
class RecordReader {
 public:
  /// What a reader takes beside its share for large records.
  static constexpr uint64_t kFixedMemory = 3 * kMiB;

  /// `memory` is the share for large records. `inputs` must outlive the reader.
  RecordReader(const InputList& inputs, const ReadOptions& options, uint64_t memory);
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  ~RecordReader();

  void open(const Part& part);

  /// The next record, which lasts until the next call, or null at the end of the part. Throws
  /// MemoryShortage for one that does not fit.
  const Record* next();

  /// The format of the file that the last record came from.
  [[nodiscard]] Format format() const;

  /// Ends the reading that `open` began and returns all that it looked at. Throws if the file was
  /// written to meanwhile.
  std::vector<Extent> close();

 private:
  class Files;
  std::unique_ptr<Files> files_;
};

}  // namespace tokenmill
