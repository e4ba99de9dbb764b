#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "dataset/index.hpp"
#include "dataset/selection.hpp"

namespace tokenmill {

/// Slots `first` to `last` of a selection.
struct SlotRange {
  uint64_t first = 0;
  uint64_t last = 0;
};

/// Reads selected documents in bounded memory, with one shard open at a time. Each batch is read
/// in the order in which it lies on disk, so a shuffle is as near to sequential as `memory` allows.
/// It checks no checksums.
class TokenStream {
 public:
  /// All that is given must outlive this.
  TokenStream(const Layout& layout, const Index& index, const Selection& selection,
              uint64_t memory);
  TokenStream(const TokenStream&) = delete;
  TokenStream& operator=(const TokenStream&) = delete;
  ~TokenStream();

  /// Gives each document's length to `on_length`, and the ids as stored, in blocks that do not
  /// follow the documents, to `on_ids`. Without the latter no ids are read.
  void read(SlotRange slots, const std::function<void(uint64_t)>& on_length,
            const std::function<void(std::string_view)>& on_ids = {});

 private:
  class Shard;
  /// Documents or tokens from `begin` on, and their place in the output.
  struct Run {
    uint64_t begin;
    uint64_t count;
    uint64_t place;
  };

  Shard& shard_holding(uint64_t number, std::span<const uint64_t> starts);
  void locate_batch();
  void expect_waiting(const Shard& shard, uint64_t first) const;
  void copy(Run tokens, const std::function<void(std::string_view)>& on_ids);
  void flush(const std::function<void(std::string_view)>& on_ids);

  const Layout& layout_;
  const Index& index_;
  const Selection& selection_;
  size_t id_bytes_;
  size_t max_pieces_;
  std::vector<Run> batch_;
  std::vector<Run> waiting_;
  uint64_t waiting_tokens_ = 0;
  Pages buffer_;
  std::unique_ptr<Shard> shard_;
};

}  // namespace tokenmill
