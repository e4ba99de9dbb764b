#include "tokenmill/input/consumed.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "tokenmill/core/numbers.hpp"

namespace tokenmill {

void ConsumedLog::note(Position at, std::string_view bytes) {
  if (!open_ || at != Position{open_->input, open_->offset + open_->length}) {
    close_extent();
    open_ = Extent{at.input, at.offset};
    hasher_.reset();
  }
  hasher_.add(bytes);
  open_->length += bytes.size();
}

void ConsumedLog::close_extent() {
  if (!open_) return;
  open_->hash = hasher_.value();
  extents_.push_back(*open_);
  open_.reset();
}

std::vector<Extent> ConsumedLog::take() {
  close_extent();
  return std::exchange(extents_, {});
}

bool is_unchanged(const InputList& inputs, const Extent& extent) {
  const File file = File::open(inputs.path(extent.input));
  std::string block;
  Hasher hasher;
  for (uint64_t done = 0; done < extent.length; done += block.size()) {
    block.resize(std::min(256 * kKiB, extent.length - done));
    if (file.read_at(extent.offset + done, block) < block.size()) return false;
    hasher.add(block);
  }
  return hasher.value() == extent.hash;
}

}  // namespace tokenmill
