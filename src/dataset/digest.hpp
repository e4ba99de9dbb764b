#pragma once

#include <cstdint>

namespace tokenmill {

/// A hash of a sequence of documents: a polynomial in their hashes, so that the digests of two
/// stretches combine without their data.
class Digest {
 public:
  Digest() = default;
  explicit Digest(uint64_t value) : value_(value) {}

  [[nodiscard]] uint64_t value() const { return value_; }

  bool operator==(const Digest&) const = default;

  void add_document(uint64_t hash) { value_ = multiply_add(value_, kBase, hash); }

  /// Appends the `documents` documents whose digest is `later`.
  void append(Digest later, uint64_t documents) {
    for (uint64_t power = kBase; documents > 0; documents >>= 1U) {
      if ((documents & 1U) != 0) value_ = multiply_add(value_, power, 0);
      power = multiply_add(power, power, 0);
    }
    value_ = multiply_add(value_, 1, later.value_);
  }

 private:
  static constexpr uint64_t kBase = 1099511628211;
  static constexpr uint64_t kModulus = (uint64_t{1} << 61U) - 1;

  // 2^61 leaves 1, so the bits from 61 up are simply added to those below.
  static uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c) {
    __extension__ const auto wide = static_cast<unsigned __int128>(a) * b + c;
    return ((static_cast<uint64_t>(wide) & kModulus) + static_cast<uint64_t>(wide >> 61U)) %
           kModulus;
  }

  uint64_t value_ = 0;
};

}  // namespace tokenmill
