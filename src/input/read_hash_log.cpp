#include "input/read_hash_log.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "core/numbers.hpp"

namespace tokenmill {

void ReadHashLog::note(Position at, std::string_view bytes) {
  const auto found = std::find_if(open_.rbegin(), open_.rend(), [&](const Open& open) {
    return at == Position{open.extent.input, open.extent.offset + open.extent.length};
  });
  Open& open = found != open_.rend() ? *found : open_.emplace_back(Open{{at.input, at.offset}, {}});
  open.hasher.add(bytes);
  open.extent.length += bytes.size();
}

void ReadHashLog::close(size_t kept) {
  for (; open_.size() > kept; open_.pop_back()) {
    closed_.push_back(open_.back().extent);
    closed_.back().hash = open_.back().hasher.value();
  }
}

std::vector<Extent> ReadHashLog::take() {
  for (const Open& open : open_) {
    closed_.push_back(open.extent);
    closed_.back().hash = open.hasher.value();
  }
  return std::exchange(closed_, {});
}

void ReadHashLog::save(Bookmark& mark) const {
  mark.put(open_.front().extent);
  mark.put_text(open_.front().hasher.state());
}

uint64_t ReadHashLog::restore(Bookmark& mark) {
  close();
  Open& open = open_.emplace_back();
  mark.take(open.extent);
  open.hasher.set_state(mark.take_text());
  return open.extent.offset + open.extent.length;
}

bool ExtentChecker::is_unchanged(const Extent& extent) {
  const bool goes_on = extent.input == longest_.input && extent.offset == longest_.offset &&
                       extent.length >= longest_.length;
  Hasher fresh;
  Hasher& hasher = goes_on ? hasher_ : fresh;
  uint64_t done = goes_on ? longest_.length : 0;
  const File file = File::open(inputs_.location(extent.input));
  file.expect(std::array{ByteRange{extent.offset + done, extent.offset + extent.length}});
  std::string block;
  for (; done < extent.length; done += block.size()) {
    block.resize(std::min(256 * kKiB, extent.length - done));
    if (file.read_at(extent.offset + done, block) < block.size()) break;
    hasher.add(block);
  }
  const bool unchanged = done == extent.length && hasher.value() == extent.hash;
  if (goes_on || extent.input != longest_.input || done > longest_.length) {
    longest_ = {extent.input, extent.offset, done};
    if (!goes_on) hasher_ = std::move(fresh);
  }
  return unchanged;
}

}  // namespace tokenmill
