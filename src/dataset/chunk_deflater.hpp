#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

struct isal_zstream;

namespace tokenmill {

/// Does to a chunk what HDF5's shuffle and deflate filters would, with ISA-L in place of zlib.
class ChunkDeflater {
 public:
  /// Putting the bytes of ids into planes gains 10% on ids of four bytes, and loses 6% on those of
  /// two.
  static bool shuffles(size_t element_bytes) { return element_bytes > 2; }

  explicit ChunkDeflater(size_t element_bytes);
  ChunkDeflater(const ChunkDeflater&) = delete;
  ChunkDeflater& operator=(const ChunkDeflater&) = delete;
  ~ChunkDeflater();

  /// The result lasts until the next call.
  std::string_view deflate(std::string_view chunk);

 private:
  std::string_view shuffle(std::string_view chunk);

  size_t element_bytes_;
  std::unique_ptr<isal_zstream> stream_;
  std::string tables_;
  std::string planes_;
  std::string deflated_;
};

}  // namespace tokenmill
