#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/hash.hpp"
#include "storage/pending_file.hpp"

namespace tokenmill {

/// Reads elements that the file must have.
template <class T>
void read_elements(const File& file, uint64_t offset, std::span<T> values) {
  file.read_exactly(offset, {reinterpret_cast<char*>(values.data()), values.size_bytes()});
}

/// Divides sorted places in an array on disk into runs, each of which is cheapest to read in one
/// call. Calls `visit(begin, end)` with the range of each run in `places`.
template <class Visit>
void for_each_dense_run(std::span<const uint64_t> places, size_t element_bytes, Visit visit) {
  const uint64_t max_gap = 4 * kKiB / element_bytes;  // Copying that costs about one system call.
  const uint64_t max_run = 256 * kKiB / element_bytes;
  for (size_t begin = 0, end = 0; begin < places.size(); begin = end) {
    for (++end; end < places.size(); ++end) {
      if (places[end] - places[end - 1] > max_gap || places[end] - places[begin] >= max_run) break;
    }
    visit(begin, end);
  }
}

/// An array in a temporary sparse file, initially zeros. It holds what is known of each document,
/// so that no memory grows with their number.
template <class T>
class DiskArray {
 public:
  DiskArray(const fs::path& name, uint64_t size)
      : pending_(name), reader_(File::open(pending_.file().path())) {
    pending_.file().resize(size * sizeof(T));
  }

  void read(uint64_t first, std::span<T> values) const {
    read_elements(reader_, first * sizeof(T), values);
  }

  /// `slots` must be sorted, and may repeat.
  std::vector<T> gather(std::span<const uint64_t> slots) {
    std::vector<T> values(slots.size());
    visit(slots, false, [&](size_t i, const T& value) { values[i] = value; });
    return values;
  }

  /// Calls `change(i, element)` for the element at each `slots[i]`.
  template <class Change>
  void update(std::span<const uint64_t> slots, Change change) {
    visit(slots, true, change);
  }

 private:
  template <class Visit>
  void visit(std::span<const uint64_t> slots, bool writes, Visit visit_element) {
    for_each_dense_run(slots, sizeof(T), [&](size_t begin, size_t end) {
      const uint64_t first = slots[begin];
      run_.resize(slots[end - 1] - first + 1);
      read(first, run_);
      for (size_t i = begin; i < end; ++i) visit_element(i, run_[slots[i] - first]);
      if (writes) pending_.file().write_at(first * sizeof(T), bytes_of(std::span(run_)));
    });
  }

  PendingFile pending_;  // It is never committed.
  File reader_;
  std::vector<T> run_;
};

}  // namespace tokenmill
