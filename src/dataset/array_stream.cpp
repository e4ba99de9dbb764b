#include "dataset/array_stream.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/numbers.hpp"
#include "core/stop.hpp"

namespace tokenmill {

ArrayStream::ArrayStream(const Hdf5File& file, std::string name, uint64_t first_row)
    : file_(file),
      name_(std::move(name)),
      rows_(file.rows(name_)),
      row_bytes_(rows_ == 0 ? 1 : file.length(name_) / rows_ * file.element_bytes(name_)),
      next_row_(first_row) {
  if (row_bytes_ == 0) file.throw_damaged("/" + name_ + " has the wrong shape");
}

std::string_view ArrayStream::take(uint64_t rows) {
  if (unread_.empty()) {
    throw_if_stop_requested();
    if (next_row_ >= rows_) file_.throw_damaged("/" + name_ + " is too short");
    // A block ends with its chunk, so that no chunk is unpacked twice.
    const uint64_t count = std::min({rows_ - next_row_, divide_up(256 * kKiB, row_bytes_),
                                     Hdf5File::kMaxChunk - next_row_ % Hdf5File::kMaxChunk});
    block_.resize(count * row_bytes_);
    file_.read_rows(name_, next_row_, count, block_.data());
    next_row_ += count;
    hasher_.add(block_);
    unread_ = block_;
  }
  const std::string_view taken =
      unread_.substr(0, std::min<uint64_t>(rows, unread_.size() / row_bytes_) * row_bytes_);
  unread_.remove_prefix(taken.size());
  return taken;
}

uint64_t ArrayStream::take_count() {
  uint64_t count = 0;
  const std::string_view bytes = take(1);
  if (bytes.size() != sizeof(count)) file_.throw_damaged("/" + name_ + " has the wrong type");
  std::memcpy(&count, bytes.data(), sizeof(count));
  return count;
}

void ArrayStream::check_hash() {
  while (next_row_ < rows_) take(rows_);
  file_.check_hash(name_, hasher_.value());
}

}  // namespace tokenmill
