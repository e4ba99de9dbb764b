#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "tokenmill/core/error.hpp"

namespace tokenmill {

/// A failure that every rank knows of and throws at the same point, so that all can leave.
class SharedError : public Error {
 public:
  SharedError(const std::string& message, bool is_usage)
      : Error("{}", message), is_usage_(is_usage) {}
  [[nodiscard]] bool is_usage() const { return is_usage_; }

 private:
  bool is_usage_;
};

/// The ranks of the job. Outside a launcher there is one, and MPI is never started. Every rank
/// must make the same calls in the same order. A rank that waits sleeps instead of spinning.
class World {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  /// Whether mpirun or srun started this process.
  [[nodiscard]] bool launched() const { return launched_; }
  [[nodiscard]] uint64_t rank() const { return rank_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] bool is_leader() const { return rank_ == 0; }
  [[nodiscard]] uint64_t ranks_on_host() const { return ranks_on_host_; }
  [[nodiscard]] uint64_t hosts() const { return hosts_; }

  /// The first of `count` things in a rank's equal share.
  [[nodiscard]] uint64_t share_start(uint64_t count, uint64_t rank) const {
    return count * rank / size_;
  }

  /// Runs `step`, which must not communicate, on every rank. If any throws, all throw a
  /// SharedError with the message of the first.
  void together(const std::function<void()>& step) const;
  /// The same, with only the leader running `step`.
  void on_leader(const std::function<void()>& step) const;

  /// Replaces each element by its sum over the ranks.
  void sum(std::span<uint64_t> values) const;
  [[nodiscard]] uint64_t sum(uint64_t value) const;
  [[nodiscard]] uint64_t max(uint64_t value) const;
  [[nodiscard]] uint64_t min(uint64_t value) const;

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
    const uint64_t total = sum(mine.size());
    std::vector<T> all(is_leader() ? total : 0);
    gather_bytes(std::as_bytes(std::span(mine)), std::as_writable_bytes(std::span(all)));
    return all;
  }

  /// Ends all ranks, for a failure that the others cannot be told of.
  void abort(int status) const;

 private:
  void broadcast_bytes(std::span<std::byte> bytes, uint64_t from) const;
  void gather_bytes(std::span<const std::byte> mine, std::span<std::byte> all) const;

  bool launched_;
  uint64_t rank_ = 0;
  uint64_t size_ = 1;
  uint64_t ranks_on_host_ = 1;
  uint64_t hosts_ = 1;
};

}  // namespace tokenmill
