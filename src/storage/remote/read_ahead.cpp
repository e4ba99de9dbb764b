#include "storage/remote/read_ahead.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>

#include "core/stop.hpp"
#include "storage/remote/settings.hpp"
#include "storage/remote/store.hpp"

namespace tokenmill {
namespace {

constexpr size_t kMaxStreams = 16;
constexpr size_t kMaxBlocks = 64;
constexpr uint64_t kMinBlock = 4 * kKiB;

bool holds(const ObjectRange& range, const std::string& url, uint64_t offset) {
  return offset >= range.bytes.begin && offset < range.bytes.end && range.url == url;
}

}  // namespace

ReadAhead::ReadAhead() : memory_(remote_settings().read_ahead) {}

ReadAhead::~ReadAhead() {
  for (Block& block : blocks_) block.is_cancelled = true;
}

void ReadAhead::expect(std::vector<Stream> streams) {
  streams_ = std::move(streams);
  streams_.resize(std::min(streams_.size(), kMaxStreams));
  for (Block& block : blocks_) block.stream = kUnpinned;
  top_up();
}

ReadAhead::Blocks::iterator ReadAhead::find(const std::string& url, uint64_t offset) {
  return std::ranges::find_if(blocks_,
                              [&](auto& block) { return holds(block.range, url, offset); });
}

// The pinned blocks take at most seven eighths of the memory, so unpinned ones can always make way.
ReadAhead::Blocks::iterator ReadAhead::start(ObjectRange range, size_t stream) {
  const uint64_t size = round_up(range.bytes.size(), kMinBlock);
  std::unique_ptr<Pages> pages;
  while (held_ + size > memory_ || blocks_.size() >= kMaxBlocks) {
    const auto oldest = std::ranges::find(blocks_, kUnpinned, &Block::stream);
    oldest->is_cancelled = true;
    oldest->fetched.wait();
    held_ -= oldest->pages->size();
    if (oldest->pages->size() == size) pages = std::move(oldest->pages);  // Saves the page faults.
    blocks_.erase(oldest);
  }
  Block& block = blocks_.emplace_back();
  block.range = std::move(range);
  block.pages = pages ? std::move(pages) : std::make_unique<Pages>(size);
  block.stream = stream;
  held_ += block.pages->size();
  block.fetched = std::async(std::launch::async, [this, &block] {
    const auto poll = [&] {
      if (block.is_cancelled) throw Stopped();
    };
    while (!connections_.try_acquire_for(std::chrono::milliseconds(10))) poll();
    const std::unique_ptr<std::counting_semaphore<>, void (*)(std::counting_semaphore<>*)> turn(
        &connections_, [](auto* semaphore) { semaphore->release(); });
    const auto& [url, stamp, bytes] = block.range;
    store_of(url).read(url, stamp, bytes.begin, {block.pages->data(), bytes.size()}, poll);
  });
  return std::prev(blocks_.end());
}

void ReadAhead::top_up() {
  for (size_t number = 0; number < streams_.size(); ++number) {
    const uint64_t blocks = std::max<uint64_t>(2, kMaxRequests / streams_.size());
    const uint64_t share = memory_ / 8 * 7 / streams_.size();
    // Servers store an object in parts of a power of two, and a range within one part costs least.
    const uint64_t block_size = streams_.size() == 1 ? std::bit_floor(memory_ / kMaxRequests)
                                                     : share / blocks / kMinBlock * kMinBlock;
    uint64_t pinned = 0;
    uint64_t pinned_bytes = 0;
    for (const Block& block : blocks_) {
      if (block.stream != number) continue;
      ++pinned;
      pinned_bytes += block.pages->size();
    }
    for (Stream& stream = streams_[number];
         !stream.empty() && pinned < blocks && pinned_bytes + block_size <= share;) {
      auto& [url, stamp, bytes] = stream.front();
      if (bytes.begin >= bytes.end) {
        stream.pop_front();
        continue;
      }
      auto block = find(url, bytes.begin);
      if (block == blocks_.end()) {
        const uint64_t end =
            bytes.size() <= block_size ? bytes.end : round_up(bytes.begin + 1, block_size);
        block = start({url, stamp, {bytes.begin, end}}, kUnpinned);
      }
      bytes.begin = block->range.bytes.end;
      if (block->stream != kUnpinned || block->pages->size() > block_size) continue;
      blocks_.splice(blocks_.end(), blocks_, block);
      block->stream = number;
      ++pinned;
      pinned_bytes += block->pages->size();
    }
  }
}

// If a stream expects this byte soon, drops all that it expects before.
bool ReadAhead::skip_to(const std::string& url, uint64_t offset) {
  for (size_t number = 0; number < streams_.size(); ++number) {
    Stream& stream = streams_[number];
    const auto last = stream.begin() + static_cast<ptrdiff_t>(std::min(stream.size(), kMaxBlocks));
    const auto found =
        std::find_if(stream.begin(), last, [&](auto& range) { return holds(range, url, offset); });
    if (found == last) continue;
    found->bytes.begin = offset;
    stream.erase(stream.begin(), found);
    for (Block& block : blocks_) {
      if (block.stream == number) block.stream = kUnpinned;
    }
    return true;
  }
  return false;
}

ReadAhead::Blocks::iterator ReadAhead::block_for(const ObjectRange& wanted) {
  const auto& [url, stamp, bytes] = wanted;
  auto block = find(url, bytes.begin);
  if (block == blocks_.end() && skip_to(url, bytes.begin)) {
    top_up();
    block = find(url, bytes.begin);
  }
  if (block == blocks_.end()) {
    uint64_t size = std::max(bytes.size(), kMinBlock);
    const auto before = find(url, bytes.begin - 1);
    if (before != blocks_.end() && before->is_on_demand) {
      size = std::max(size, 2 * before->range.bytes.size());
    }
    size = std::min({size, memory_ / 8 / kMinBlock * kMinBlock, stamp.size - bytes.begin});
    block = start({url, stamp, {bytes.begin, bytes.begin + size}}, kUnpinned);
    block->is_on_demand = true;
  }
  if (block->stream == kUnpinned) {
    blocks_.splice(blocks_.end(), blocks_, block);
    return block;
  }
  bool has_moved_on = false;
  for (auto earlier = blocks_.begin(); earlier != block; ++earlier) {
    if (earlier->stream != block->stream) continue;
    earlier->stream = kUnpinned;
    has_moved_on = true;
  }
  if (has_moved_on) top_up();
  return block;
}

void ReadAhead::read(const std::string& url, FileStamp stamp, uint64_t offset,
                     std::span<char> buffer) {
  while (!buffer.empty()) {
    const Block& block = *block_for({url, stamp, {offset, offset + buffer.size()}});
    block.fetched.get();
    const size_t count = std::min<uint64_t>(buffer.size(), block.range.bytes.end - offset);
    std::memcpy(buffer.data(), block.pages->data() + (offset - block.range.bytes.begin), count);
    buffer = buffer.subspan(count);
    offset += count;
  }
}

}  // namespace tokenmill
