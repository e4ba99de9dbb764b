#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "core/hash.hpp"
#include "core/length_limit.hpp"
#include "core/token_sink.hpp"

namespace tokenmill {

/// Stands before a sink, and holds a document back until it is known to be within the limits.
class LengthLimiter final : public TokenSink {
 public:
  /// `end_piece` ends each piece of a split document but the last.
  LengthLimiter(LengthLimit limit, TokenSink& sink, std::function<void()> end_piece);

  /// Forgets the ids so far, and starts a document.
  void begin();

  [[nodiscard]] bool is_over() const { return has_max_ && count() - start_ > max_; }
  [[nodiscard]] bool is_under() const { return count() - start_ < min_; }
  [[nodiscard]] Overlong overlong() const { return overlong_; }

  /// Passes on what is held. A truncated document still ends in `eos`, if that is set.
  /// False if it is the last piece of a split document, and is left out for being too short.
  bool pass_on(std::optional<TokenId> eos);

  /// For a split document that has been passed on: the hash of all its ids, and how many of its
  /// pieces `end_piece` has ended.
  [[nodiscard]] uint64_t split_key() const { return hasher_.value(); }
  [[nodiscard]] uint64_t pieces_ended() const { return pieces_ended_; }

 private:
  void drain() override;
  void write_kept();

  uint64_t min_;
  bool has_max_;
  uint64_t max_;  // With no --max-length, only how many ids are held back.
  Overlong overlong_;
  TokenSink& sink_;
  std::function<void()> end_piece_;
  Pages kept_;
  size_t kept_bytes_ = 0;
  uint64_t start_ = 0;
  uint64_t pieces_ended_ = 0;
  Hasher hasher_;
};

}  // namespace tokenmill
