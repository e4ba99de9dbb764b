#include "input/window.hpp"
#include "storage/remote/read_ahead.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tokenmill {
namespace {

// Blocks double from here, so that a tiny part does not read and hash a whole one.
constexpr uint64_t kFirstBlock = 4 * kKiB;

ByteSource preceded(std::string first, ByteSource rest) {
  return [first = std::move(first), rest = std::move(rest)](std::span<char> buffer) mutable {
    const size_t count = first.copy(buffer.data(), buffer.size());
    first.erase(0, count);
    return count > 0 ? count : rest(buffer);
  };
}

}  // namespace

Window::Window(const InputList& inputs, ReadHashLog& log, uint64_t max_kept, TaskContext* task)
    : inputs_(inputs),
      log_(log),
      task_(task),
      pages_(max_kept + kOrdinaryRecord + 4 * kBlock + kPadding) {}

void Window::start(uint64_t input) {
  source_ = nullptr;
  filters_.clear();
  damage_.reset();
  if (end_ - begin_ > kOrdinaryRecord + 2 * kBlock) pages_.release_from(0);
  input_ = input;
  begin_ = end_ = 0;
  block_ = kFirstBlock;
}

void Window::open(uint64_t input) {
  start(input);
  size_ = inputs_.stamp(input).size;
  kept_ = inputs_.small_files() != nullptr ? inputs_.small_files()->find(input) : nullptr;
  if (kept_ != nullptr) return file_.reset();
  file_ = inputs_.is_remote(input)
              ? File::open(inputs_.location(input), inputs_.stamp(input), read_ahead())
              : File::open(inputs_.path(input));
}

void Window::open_member(uint64_t input, std::string path, ByteSource source) {
  start(input);
  member_path_ = std::move(path);
  source_ = std::move(source);
  size_ = UINT64_MAX;
}

const std::shared_ptr<ReadAhead>& Window::read_ahead() {
  if (!read_ahead_) read_ahead_ = std::make_shared<ReadAhead>();
  return read_ahead_;
}

void Window::expect(std::span<const std::vector<InputRange>> streams) {
  std::vector<ReadAhead::Stream> remote;
  for (const std::vector<InputRange>& stream : streams) {
    ReadAhead::Stream ranges;
    for (const auto& [input, bytes] : stream) {
      if (!inputs_.is_remote(input)) continue;
      const FileStamp stamp = inputs_.stamp(input);
      ranges.push_back({std::string(inputs_.location(input)),
                        stamp,
                        {bytes.begin, std::min(bytes.end, stamp.size)}});
    }
    if (!ranges.empty()) remote.push_back(std::move(ranges));
  }
  if (!remote.empty()) read_ahead()->expect(std::move(remote));
}

size_t Window::copy(uint64_t offset, std::span<char> buffer) {
  size_t done = 0;
  while (done < buffer.size() && reach(offset + done, offset + done + 1)) {
    done += view(offset + done).copy(buffer.data() + done, buffer.size() - done);
  }
  return done;
}

ByteSource Window::file_from(uint64_t offset) {
  return [this, offset](std::span<char> buffer) mutable {
    const size_t count = read_file_from(offset, buffer);
    offset += count;
    return count;
  };
}

bool Window::save(uint64_t keep, Bookmark& mark) const {
  keep = std::clamp(keep, begin_, end_);
  if (end_ - keep > kOrdinaryRecord) return false;
  mark.put(keep, end_, size_, file_bytes_used());
  mark.put_text(view(keep));
  mark.put_text(damage_.value_or(""));
  log_.save(mark);
  save_gzip(source_, mark);
  return true;
}

// The saved window had read and hashed some bytes of the file that it had not unpacked yet.
void Window::restore(Bookmark& mark) {
  start(input_);
  block_ = kBlock;
  uint64_t used = 0;
  mark.take(begin_, end_, size_, used);
  mark.take_text().copy(pages_.data(), end_ - begin_);
  if (const std::string_view cause = mark.take_text(); !cause.empty()) damage_ = cause;
  const uint64_t hashed = log_.restore(mark);
  expect(std::array{std::vector<InputRange>{{input_, {used, UINT64_MAX}}}});
  std::string unused(hashed - used, '\0');
  read_unlogged(used, unused);
  filters_.push_back(
      std::make_unique<Lookahead>(preceded(std::move(unused), file_from(hashed)), used));
  source_ = restore_gzip(*filters_.back(), mark);
}

// The filter gets what is held, and then what would have come next.
void Window::add_filter(const std::function<ByteSource(Lookahead&)>& filter) {
  ByteSource rest = source_ ? std::exchange(source_, nullptr) : file_from(end_);
  filters_.push_back(std::make_unique<Lookahead>(preceded(std::string(view(0)), std::move(rest))));
  source_ = filter(*filters_.back());
  damage_.reset();  // It is met again.
  size_ = UINT64_MAX;
  end_ = 0;
}

void Window::seek(uint64_t offset) {
  if (is_filtered() || (offset >= begin_ && offset <= end_)) return;
  begin_ = end_ = offset;
  block_ = kFirstBlock;
}

void Window::mark_damaged(std::string cause) {
  if (!damage_) damage_ = std::move(cause);
}

void Window::check_unchanged() const {
  if (file_) inputs_.check_stamp(input_, file_->stamp());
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

void Window::read_unlogged(uint64_t offset, std::span<char> buffer) {
  const uint64_t size = inputs_.stamp(input_).size;
  const size_t count =
      kept_ != nullptr
          ? std::string_view(kept_, size).copy(buffer.data(), buffer.size(), std::min(offset, size))
          : file_->read_at(offset, buffer);
  if (count < buffer.size()) inputs_.check_stamp(input_, {offset + count, 0});
}

void Window::read_at(uint64_t offset, std::span<char> buffer) {
  read_unlogged(offset, buffer);
  log_.note({input_, offset}, {buffer.data(), buffer.size()});
  if (task_ != nullptr) task_->poll();
}

size_t Window::read_file_from(uint64_t offset, std::span<char> buffer) {
  buffer = buffer.first(std::min<uint64_t>(buffer.size(), inputs_.stamp(input_).size - offset));
  if (!buffer.empty()) read_at(offset, buffer);
  return buffer.size();
}

void Window::read_block(uint64_t keep) {
  drop_before(keep);
  const std::span<char> block(pages_.data() + (end_ - begin_), block_);
  if (end_ - begin_ + block_ + kPadding > pages_.size()) {
    throw std::logic_error("a reader kept more than its window holds");
  }
  block_ = std::min(2 * block_, kBlock);
  size_t count = 0;
  try {
    count = is_filtered() ? source_(block) : read_file_from(end_, block);
  } catch (const DamagedInput& damage) {
    mark_damaged(damage.what());
  }
  end_ += count;
  if (count == 0) size_ = end_;
}

}  // namespace tokenmill
