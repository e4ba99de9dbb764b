#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "core/pages.hpp"

namespace tokenmill {

static_assert(std::endian::native == std::endian::little, "ids and hashes are little-endian");

using TokenId = uint32_t;

/// The bytes that a stored id takes.
constexpr size_t id_bytes_for(uint64_t vocab_size) { return vocab_size <= 65536 ? 2 : 4; }

/// The first of some stored ids.
inline TokenId id_at(std::string_view stored, size_t id_bytes) {
  TokenId id = 0;
  std::memcpy(&id, stored.data(), id_bytes);
  return id;
}

/// Appends ids that are stored `id_bytes` wide.
template <class Id>
void append_ids(std::string_view stored, size_t id_bytes, std::vector<Id>& ids) {
  static_assert(sizeof(Id) == sizeof(TokenId));
  const size_t start = ids.size();
  ids.resize(start + stored.size() / id_bytes);
  if (id_bytes == sizeof(Id)) {
    stored.copy(reinterpret_cast<char*>(ids.data() + start), stored.size());
    return;
  }
  for (size_t i = start; i < ids.size(); ++i) {
    uint16_t id = 0;
    std::memcpy(&id, &stored[(i - start) * sizeof(id)], sizeof(id));
    ids[i] = id;
  }
}

/// Where an encoder puts ids: a fixed buffer, in the width in which they are stored, that its
/// owner drains. A document of any length streams through it.
class TokenSink {
 public:
  /// The most that one call of `reserve` may ask for.
  static constexpr size_t kMaxReserved = size_t{64} * 1024;

  TokenSink(const TokenSink&) = delete;
  TokenSink& operator=(const TokenSink&) = delete;
  virtual ~TokenSink() = default;

  [[nodiscard]] size_t id_bytes() const { return id_bytes_; }

  /// The ids written so far, drained or not.
  [[nodiscard]] uint64_t count() const { return drained_ + held_; }

  /// Room for `count` ids. `Id` must be `id_bytes()` wide.
  template <class Id>
  Id* reserve(size_t count) {
    if (held_ + count > kCapacity) drain();
    return reinterpret_cast<Id*>(buffer_.data()) + held_;
  }

  /// Keeps the first `count` ids of the room last reserved.
  void advance(size_t count) { held_ += count; }

  void push(TokenId id) {
    if (id_bytes_ == 2) {
      *reserve<uint16_t>(1) = static_cast<uint16_t>(id);
    } else {
      *reserve<uint32_t>(1) = id;
    }
    advance(1);
  }

  /// Appends ids that are already in their stored width.
  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      if (held_ + kMaxReserved > kCapacity) drain();
      const size_t taken = bytes.copy(buffer_.data() + held_ * id_bytes_, kMaxReserved * id_bytes_);
      held_ += taken / id_bytes_;
      bytes.remove_prefix(taken);
    }
  }

 protected:
  static constexpr size_t kCapacity = 3 * kMaxReserved;

  explicit TokenSink(size_t id_bytes) : buffer_(kCapacity * id_bytes), id_bytes_(id_bytes) {}

  /// Must `discard` until at most kMaxReserved ids are held.
  virtual void drain() = 0;

  [[nodiscard]] uint64_t drained() const { return drained_; }

  /// The stored bytes of ids `from` to `to`, which must still be held.
  [[nodiscard]] std::string_view held(uint64_t from, uint64_t to) const {
    return {buffer_.data() + (from - drained_) * id_bytes_, (to - from) * id_bytes_};
  }

  /// Lets go of the ids before `to`.
  void discard(uint64_t to) {
    const std::string_view kept = held(to, count());
    std::memmove(buffer_.data(), kept.data(), kept.size());
    held_ = count() - to;
    drained_ = to;
  }

  /// Takes back the ids from `from` on, which must still be held.
  void rewind(uint64_t from) { held_ = from - drained_; }

 private:
  Pages buffer_;
  size_t id_bytes_;
  size_t held_ = 0;
  uint64_t drained_ = 0;
};

}  // namespace tokenmill
