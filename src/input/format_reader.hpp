#pragma once

#include <cstdint>

#include "tokenmill/core/numbers.hpp"
#include "tokenmill/core/utf8.hpp"
#include "tokenmill/input/record.hpp"

namespace tokenmill {

/// Reads the records of one file format.
class FormatReader {
 public:
  FormatReader() = default;
  FormatReader(const FormatReader&) = delete;
  FormatReader& operator=(const FormatReader&) = delete;
  virtual ~FormatReader() = default;

  /// Turns to the records of one input that start at or after `begin` and before offset `end`.
  virtual void open(Position begin, uint64_t end) = 0;

  /// Fills in a blank record. False when none is left.
  virtual bool next(Record& record) = 0;
};

/// Makes `record` a bad one because of `bytes`, which are not valid UTF-8.
inline void reject_invalid_utf8(std::string_view bytes, Record& record) {
  const size_t valid = valid_utf8_prefix(bytes);
  record.reject(Drop::invalid_utf8,
                fmt::format("invalid UTF-8 ({}) {} into the record; convert the file to UTF-8, "
                            "with iconv for one",
                            printable(bytes.substr(valid, 1)), format_count(valid, "byte")));
}

}  // namespace tokenmill
