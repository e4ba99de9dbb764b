#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tokenmill {

/// A seeded order of the numbers below `size`, in constant memory. docs/format.md defines it, and
/// the Python package has the same.
class Permutation {
 public:
  Permutation(uint64_t size, uint64_t seed);

  uint64_t operator[](uint64_t place) const;
  [[nodiscard]] uint64_t place_of(uint64_t number) const;

 private:
  uint64_t size_;
  unsigned half_bits_;
  uint64_t half_mask_;
  std::array<uint64_t, 6> keys_{};
};

enum class Side : uint8_t { train, validation, both };
inline constexpr std::array<std::string_view, 2> kSideNames{"train", "validation"};

struct SplitOptions {
  Side side = Side::both;
  double validation_share = 0;
  bool is_shuffled = false;
  uint64_t seed = 0;
};

/// The chosen documents in their order, as a row of slots. A slot may be empty, which lets any
/// range of them be worked out alone.
class Selection {
 public:
  Selection(uint64_t documents, const SplitOptions& choice);

  [[nodiscard]] uint64_t documents() const { return last_ - first_; }
  [[nodiscard]] uint64_t slots() const { return is_shuffled_ ? documents() : all_; }
  [[nodiscard]] std::optional<uint64_t> at(uint64_t slot) const;

 private:
  Permutation order_;
  uint64_t all_;
  bool is_shuffled_;
  uint64_t first_ = 0;  // The chosen are those from this place in `order_` on.
  uint64_t last_;
};

}  // namespace tokenmill
