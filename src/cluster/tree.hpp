#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace tokenmill {

/// A non-blocking gather to rank 0, or a scatter from it, over a binomial tree. Open MPI's own are
/// linear: rank 0 would exchange a message with every rank, and keep a socket for each.
///
/// A rank's subtree is the ranks from itself up to `end()`. Its buffer has their bytes in order.
class Tree {
 public:
  /// Where a rank's bytes start among those of all. It is also asked about `size`.
  using Offset = std::function<uint64_t(uint64_t rank)>;

  Tree(MPI_Comm communicator, uint64_t rank, uint64_t size)
      : communicator_(communicator), rank_(rank), size_(size) {}

  [[nodiscard]] uint64_t end() const { return end_of(rank_); }

  /// These start a transfer. The buffer must last until `is_done`.
  void gather(std::span<std::byte> buffer, const Offset& offset) { start(buffer, offset, true); }
  void scatter(std::span<std::byte> buffer, const Offset& offset) { start(buffer, offset, false); }

  /// Moves the transfer along.
  bool is_done();

 private:
  struct Link {
    uint64_t peer;
    std::span<std::byte> bytes;
  };

  [[nodiscard]] uint64_t end_of(uint64_t rank) const {
    return rank == 0 ? size_ : std::min(size_, rank + (rank & (0 - rank)));
  }

  void start(std::span<std::byte> buffer, const Offset& offset, bool gathers);

  MPI_Comm communicator_;
  uint64_t rank_;
  uint64_t size_;
  std::vector<MPI_Request> requests_;
  std::vector<Link> to_send_;  // When all has been received.
};

}  // namespace tokenmill
