#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace tokenmill {

/// A rank's link in a chain: it gets one message from an earlier rank, and sends one to a later
/// rank, while all of them work.
class Relay {
 public:
  /// Either may be unset. The two ranks of a link must name each other.
  Relay(std::optional<uint64_t> from, std::optional<uint64_t> to);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  /// Sleeps until the message is there, and calls `poll` meanwhile, which may throw. It is empty if
  /// there is no earlier rank.
  std::string receive(const std::function<void()>& poll);

  [[nodiscard]] bool owes_message() const { return to_.has_value(); }

  /// Does not wait. `poll` moves the message along.
  void send(std::string message);
  void poll();

  /// Completes both transfers, also after a failure. All ranks call it.
  void finish();

 private:
  struct Transfers;

  std::optional<uint64_t> from_;
  std::optional<uint64_t> to_;
  std::unique_ptr<Transfers> transfers_;
};

}  // namespace tokenmill
