#include <algorithm>
#include <cstring>

#include "input/bytes/byte_source.hpp"

namespace tokenmill {

std::span<char> Lookahead::peek(size_t wanted) {
  while (end_ - begin_ < wanted) {
    std::memmove(buffer_.get(), buffer_.get() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    // It starts small, since a file may be opened only to see what it is.
    const size_t block = std::clamp<size_t>(fetched_, 4 * kKiB, kMaxWanted);
    const size_t count = source_({buffer_.get() + end_, block});
    if (count == 0) break;
    end_ += count;
    fetched_ += count;
  }
  return {buffer_.get() + begin_, end_ - begin_};
}

size_t Lookahead::read(std::span<char> out) {
  if (begin_ == end_) {
    const size_t count = source_(out);
    fetched_ += count;
    return count;
  }
  const size_t count = std::min(out.size(), end_ - begin_);
  std::memcpy(out.data(), buffer_.get() + begin_, count);
  begin_ += count;
  return count;
}

}  // namespace tokenmill
