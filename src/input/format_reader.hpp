#pragma once

#include <cstdint>

#include "input/text_maker.hpp"

namespace tokenmill {

/// What the readers of all formats share.
struct ReadContext {
  ReadContext(const InputList& inputs, ReadOptions given, uint64_t share, uint64_t max_kept)
      : options(std::move(given)), memory(share), window(inputs, log, max_kept) {}

  ReadOptions options;
  ReadMemory memory;
  ReadHashLog log;
  Window window;
  TextMaker maker{window, options, memory};
};

/// Reads the records of one file format, from the file that the context's window has open. At
/// damage it marks the window and gives no more.
class FormatReader {
 public:
  FormatReader() = default;
  FormatReader(const FormatReader&) = delete;
  FormatReader& operator=(const FormatReader&) = delete;
  virtual ~FormatReader() = default;

  /// Turns to the records that start at or after offset `begin` and before `end`.
  virtual void open(uint64_t begin, uint64_t end) = 0;

  /// Fills in a blank record. False when none is left.
  virtual bool next(Record& record) = 0;

  /// Gives back what the last record took, which was large.
  virtual void shrink() = 0;
};

}  // namespace tokenmill
