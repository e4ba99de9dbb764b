#include "storage/direct_writer.hpp"

#include <utility>

namespace tokenmill {

DirectWriter::DirectWriter(File& file, uint64_t offset, std::span<char> buffer)
    : file_(file),
      offset_(offset),
      direct_(buffer.empty() ? std::nullopt : file.open_direct()),
      filling_(buffer.first(buffer.size() / 2)),
      other_(buffer.last(buffer.size() / 2)) {}

void DirectWriter::append(std::string_view bytes) {
  if (!direct_) return file_.write_at(std::exchange(offset_, offset_ + bytes.size()), bytes);
  while (!bytes.empty()) {
    const size_t count = bytes.copy(filling_.data() + filled_, filling_.size() - filled_);
    bytes.remove_prefix(count);
    filled_ += count;
    if (filled_ < filling_.size()) return;
    wait();
    writing_ = std::async(std::launch::async | std::launch::deferred,
                          [this, at = offset_, block = filling_] {
                            direct_.value().write_at(at, {block.data(), block.size()});
                          });
    offset_ += std::exchange(filled_, 0);
    std::swap(filling_, other_);
  }
}

void DirectWriter::wait() {
  if (writing_.valid()) writing_.get();
}

void DirectWriter::finish() {
  wait();
  file_.write_at(offset_, {filling_.data(), std::exchange(filled_, 0)});
  direct_.reset();
}

}  // namespace tokenmill
