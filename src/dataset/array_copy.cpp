#include "dataset/array_copy.hpp"

#include <utility>

#include "dataset/array_stream.hpp"

namespace tokenmill {

ArrayCopy::ArrayCopy(const Hdf5File& source, const std::string& like, Hdf5File& target, File& file,
                     std::string name, uint64_t rows)
    : source_(source), target_(target), file_(file), name_(std::move(name)) {
  size_ = rows * ArrayStream(source, like).row_bytes();
  if (rows > 0 && !source.location(like)) {
    target.begin_compressed(name_, source.element_bytes(like));
  } else {
    location_ = target.reserve_like(source, like, name_, rows);
  }
}

void ArrayCopy::write_held() {
  if (held_.empty()) return;
  if (written_ + held_.size() > size_) source_.throw_damaged("/" + name_ + " is disordered");
  hasher_.add(held_);
  if (location_) {
    file_.write_at(*location_ + written_, held_);
  } else {
    target_.append_compressed(held_);
  }
  written_ += held_.size();
  held_.clear();
}

void ArrayCopy::close() {
  write_held();
  if (written_ != size_) source_.throw_damaged("/" + name_ + " is too short");
  if (location_) {
    target_.set_hash(name_, hasher_.value());
  } else {
    target_.end_compressed(hasher_.value());
  }
}

}  // namespace tokenmill
