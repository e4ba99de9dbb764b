#include "cluster/tree.hpp"

#include "cluster/requests.hpp"
#include "core/numbers.hpp"

namespace tokenmill {

// The children of rank 8 are 9, 10 and 12. Its parent is 0: the rank without its lowest bit.
void Tree::start(std::span<std::byte> buffer, const Offset& offset, bool gathers) {
  std::vector<Link> parent;
  if (rank_ > 0) parent.push_back({rank_ & (rank_ - 1), buffer});
  std::vector<Link> children;
  for (uint64_t child = rank_ + 1; child < end(); child = end_of(child)) {
    children.push_back({child, buffer.subspan(offset(child) - offset(rank_),
                                              offset(end_of(child)) - offset(child))});
  }
  for (const auto& [peer, bytes] : gathers ? children : parent) {
    MPI_Irecv(bytes.data(), narrow<int>(bytes.size()), MPI_BYTE, narrow<int>(peer), kTreeTag,
              communicator_, &requests_.emplace_back());
  }
  to_send_ = gathers ? parent : children;
}

bool Tree::is_done() {
  if (!std::ranges::all_of(requests_, is_complete)) return false;
  requests_.clear();
  if (to_send_.empty()) return true;
  for (const auto& [peer, bytes] : to_send_) {
    MPI_Isend(bytes.data(), narrow<int>(bytes.size()), MPI_BYTE, narrow<int>(peer), kTreeTag,
              communicator_, &requests_.emplace_back());
  }
  to_send_.clear();
  return is_done();
}

}  // namespace tokenmill
