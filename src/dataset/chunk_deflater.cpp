#include "dataset/chunk_deflater.hpp"

#include <isa-l/igzip_lib.h>

#include <cstdint>
#include <stdexcept>

#include "core/numbers.hpp"

namespace tokenmill {
namespace {

// With a constant width, the compiler makes vector code of it.
template <size_t Width>
void split_into_planes(const char* __restrict elements, size_t count, char* __restrict planes) {
  for (size_t plane = 0; plane < Width; ++plane) {
    for (size_t i = 0; i < count; ++i) planes[plane * count + i] = elements[i * Width + plane];
  }
}

}  // namespace

ChunkDeflater::ChunkDeflater(size_t element_bytes)
    : element_bytes_(element_bytes),
      stream_(std::make_unique<isal_zstream>()),
      tables_(ISAL_DEF_LVL2_DEFAULT, '\0') {}

ChunkDeflater::~ChunkDeflater() = default;

std::string_view ChunkDeflater::shuffle(std::string_view chunk) {
  planes_.resize(chunk.size());
  const auto split = element_bytes_ == 4 ? split_into_planes<4> : split_into_planes<8>;
  split(chunk.data(), chunk.size() / element_bytes_, planes_.data());
  return planes_;
}

// Level 2 is as fast as level 1 here, and a little smaller. Level 3 gains nothing.
std::string_view ChunkDeflater::deflate(std::string_view chunk) {
  if (shuffles(element_bytes_)) chunk = shuffle(chunk);
  deflated_.resize(chunk.size() + kKiB);  // Enough to store it as it is.
  isal_zstream& stream = *stream_;
  isal_deflate_stateless_init(&stream);
  stream.level = 2;
  stream.level_buf = reinterpret_cast<uint8_t*>(tables_.data());
  stream.level_buf_size = narrow<uint32_t>(tables_.size());
  stream.gzip_flag = IGZIP_ZLIB;
  stream.end_of_stream = 1;
  stream.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(chunk.data()));
  stream.avail_in = narrow<uint32_t>(chunk.size());
  stream.next_out = reinterpret_cast<uint8_t*>(deflated_.data());
  stream.avail_out = narrow<uint32_t>(deflated_.size());
  if (isal_deflate_stateless(&stream) != COMP_OK) throw std::logic_error("ISA-L cannot deflate");
  return {deflated_.data(), stream.total_out};
}

}  // namespace tokenmill
