#pragma once

#include <cstdint>
#include <string_view>

namespace tokenmill {

/// Where some bytes lie in an input file, for a program that reads them later without tokenmill.
struct FilePlace {
  /// The range of the file that holds them. Without a codec they are at `offset + start`.
  uint64_t offset = 0;
  uint64_t size = 0;
  /// How that range is compressed, as pyarrow names it. It is a literal. Empty for no compression.
  std::string_view codec = {};
  uint64_t decompressed_size = 0;
  /// Where they start in the range, after any decompression.
  uint64_t start = 0;
};

/// Bytes of a record, exactly as its file has them: a line of JSON, or one value of Parquet.
struct SourceSpan {
  std::string_view bytes;
  FilePlace place;
};

}  // namespace tokenmill
