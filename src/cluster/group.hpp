#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "core/error.hpp"

namespace tokenmill {

enum class ExitStatus : uint8_t { complete = 0, failed = 1, wrong_usage = 2, stopped = 75 };

/// A failure that every rank knows of and throws at the same point, so that all can leave.
class SharedError : public Error {
 public:
  SharedError(const std::string& message, ExitStatus status)
      : Error("{}", message), status_(status) {}

  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

/// Some ranks, and the collectives among them. Each must make the same calls in the same order.
/// A rank that waits sleeps instead of spinning.
class Group {
 public:
  /// This rank alone.
  Group() = default;
  /// The ranks of `all` that give the same `key`.
  Group(const Group& all, uint64_t key);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  [[nodiscard]] uint64_t rank() const { return rank_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] bool is_leader() const { return rank_ == 0; }

  /// The first of `count` things in a rank's equal share.
  [[nodiscard]] uint64_t share_start(uint64_t count, uint64_t rank) const {
    return count * rank / size_;
  }

  template <class T>
  [[nodiscard]] std::span<const T> own_share(const std::vector<T>& all) const {
    const uint64_t first = share_start(all.size(), rank_);
    return std::span(all).subspan(first, share_start(all.size(), rank_ + 1) - first);
  }

  /// Replaces each element by its sum over the ranks.
  void sum(std::span<uint64_t> values) const;
  [[nodiscard]] uint64_t sum(uint64_t value) const;
  [[nodiscard]] uint64_t max(uint64_t value) const;
  [[nodiscard]] uint64_t min(uint64_t value) const;
  [[nodiscard]] uint64_t from_leader(uint64_t value) const { return sum(is_leader() ? value : 0); }

  /// The lowest rank that gives the same `key`.
  [[nodiscard]] uint64_t first_with(uint64_t key) const;

  /// Gives every rank the elements that rank `from` has.
  template <class Container>
  void broadcast(Container& values, uint64_t from = 0) const {
    static_assert(std::is_trivially_copyable_v<typename Container::value_type>);
    values.resize(max(rank_ == from ? values.size() : 0));
    broadcast_bytes(std::as_writable_bytes(std::span(values)), from);
  }

  /// The elements of all ranks in order, on the leader. The others get none.
  template <class T>
  [[nodiscard]] std::vector<T> gather(const std::vector<T>& mine) const {
    static_assert(std::is_trivially_copyable_v<T>);
    const std::vector<uint64_t> starts = starts_of(mine.size() * sizeof(T));
    std::vector<T> all(is_leader() ? starts.back() / sizeof(T) : 0);
    gather_bytes(std::as_bytes(std::span(mine)), starts, std::as_writable_bytes(std::span(all)));
    return all;
  }

  /// Sends element r to rank r, and returns what each rank has sent here.
  [[nodiscard]] std::vector<uint64_t> all_to_all(std::span<const uint64_t> values) const;
  /// The same for a run of elements for each rank. The counts give the lengths of the runs.
  void all_to_all(std::span<const uint64_t> sent, std::span<const uint64_t> sent_counts,
                  std::span<uint64_t> received, std::span<const uint64_t> received_counts) const;

 protected:
  /// `communicator` is MPI's handle as an integer, which keeps mpi.h out of other modules.
  void attach(int communicator);

 private:
  void reduce(std::span<uint64_t> values, int operation) const;
  void broadcast_bytes(std::span<std::byte> bytes, uint64_t from) const;
  /// Each rank's sum of the counts of the ranks before it, and then the total.
  [[nodiscard]] std::vector<uint64_t> starts_of(uint64_t count) const;
  void gather_bytes(std::span<const std::byte> mine, std::span<const uint64_t> starts,
                    std::span<std::byte> all) const;

  int communicator_ = 0;
  bool owns_communicator_ = false;
  uint64_t rank_ = 0;
  uint64_t size_ = 1;
};

}  // namespace tokenmill
