#include "window.hpp"

#include <algorithm>
#include <cstring>

namespace tokenmill {

Window::Window(const InputList& inputs, ConsumedLog& log, uint64_t most_kept)
    : inputs_(inputs), log_(log), pages_(most_kept + kOrdinaryRecord + 4 * kBlock + kPadding) {}

void Window::open(Position at) {
  input_ = at.input;
  file_ = File::open(inputs_.path(input_));
  file_size_ = inputs_.stamp(input_).size;
  begin_ = end_ = at.offset;
  block_ = 4 * kKiB;  // It doubles, so that a tiny part does not read and hash a whole block.
}

void Window::check_unchanged() const {
  if (file_ && file_->stamp() != inputs_.stamp(input_)) throw_changed();
}

void Window::throw_changed() const {
  throw Error("{} changed while it was being read; when it is complete, run the same command again",
              inputs_.path(input_));
}

void Window::drop_before(uint64_t keep) {
  keep = std::min(keep, end_);
  if (keep <= begin_) return;
  std::memmove(pages_.data(), pages_.data() + (keep - begin_), end_ - keep);
  begin_ = keep;
}

void Window::shrink(uint64_t keep) {
  drop_before(keep);
  pages_.release_from(end_ - begin_);
}

void Window::read_block(uint64_t keep) {
  drop_before(keep);
  const uint64_t held = end_ - begin_;
  const uint64_t wanted = std::min(block_, file_size_ - end_);
  block_ = std::min(2 * block_, kBlock);
  if (held + wanted + kPadding > pages_.size()) {
    throw std::logic_error("a reader kept more than its window holds");
  }
  char* const block = pages_.data() + held;
  if (file_->read_at(end_, {block, wanted}) < wanted) throw_changed();
  log_.note({input_, end_}, {block, wanted});
  end_ += wanted;
}

}  // namespace tokenmill
