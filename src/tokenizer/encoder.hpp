#pragma once

#include <cstdint>
#include <string_view>

#include "core/token_sink.hpp"

namespace tokenmill {

/// The context of a text whose neighbouring special tokens the caller writes itself.
struct Edges {
  bool follows_token = false;
  /// The token on that side consumes the adjacent whitespace.
  bool strips_start = false;
  bool strips_end = false;
};

/// Text in, ids out. An encoder holds scratch space and caches, so each thread needs its own.
class Encoder {
 public:
  /// An encoder's memory, not counting its word cache and the `memory` argument of `encode`.
  static constexpr uint64_t kFixedMemory = uint64_t{3} << 20U;

  Encoder() = default;
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  virtual ~Encoder() = default;

  /// Appends the ids of `text`, which must be valid UTF-8, with no BOS or EOS. Returns how many
  /// of them are the unknown token. Throws MemoryShortage if it would take more than `memory`.
  virtual uint64_t encode(std::string_view text, Edges edges, TokenSink& sink, uint64_t memory) = 0;

  uint64_t encode(std::string_view text, TokenSink& sink, uint64_t memory) {
    return encode(text, {}, sink, memory);
  }
};

}  // namespace tokenmill
