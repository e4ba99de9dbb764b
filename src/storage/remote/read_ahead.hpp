#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <list>
#include <memory>
#include <semaphore>
#include <span>
#include <string>
#include <vector>

#include "core/pages.hpp"
#include "core/position.hpp"
#include "storage/file.hpp"
#include "storage/remote/in_parallel.hpp"

namespace tokenmill {

/// Some bytes of one version of an object.
struct ObjectRange {
  std::string url;
  FileStamp stamp;
  ByteRange bytes;
};

/// Reads objects through a bounded cache of blocks, for one thread.
///
/// It fetches ahead only what it is told to expect, so no byte is fetched on a guess. Any other
/// read waits for a request of its own, and those grow while the reads are sequential.
class ReadAhead {
 public:
  /// Ranges in the order in which they will be read. Several streams are read side by side, as the
  /// columns of a Parquet file are.
  using Stream = std::deque<ObjectRange>;

  /// It holds at most RemoteSettings::read_ahead.
  ReadAhead();
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  /// Replaces what was expected before. Reads may skip some of it.
  void expect(std::vector<Stream> streams);

  /// `buffer` must lie within the object.
  void read(const std::string& url, FileStamp stamp, uint64_t offset, std::span<char> buffer);

 private:
  static constexpr size_t kUnpinned = SIZE_MAX;

  struct Block {
    ObjectRange range;
    std::unique_ptr<Pages> pages;
    /// The stream that still expects it.
    size_t stream = kUnpinned;
    bool is_on_demand = false;
    std::atomic<bool> is_cancelled = false;
    /// Last, so that its thread has ended before the others are destroyed.
    std::shared_future<void> fetched;
  };
  using Blocks = std::list<Block>;

  Blocks::iterator find(const std::string& url, uint64_t offset);
  Blocks::iterator block_for(const ObjectRange& wanted);
  bool skip_to(const std::string& url, uint64_t offset);
  void top_up();
  Blocks::iterator start(ObjectRange range, size_t stream);

  uint64_t memory_;
  uint64_t held_ = 0;
  std::vector<Stream> streams_;
  std::counting_semaphore<> connections_{kMaxRequests};
  /// The least recently used first. The pinned blocks of a stream are in its order.
  Blocks blocks_;
};

}  // namespace tokenmill
