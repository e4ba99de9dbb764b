#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/hash.hpp"
#include "tokenizer/kernel.hpp"

namespace tokenmill {

inline constexpr size_t kShingleWords = 5;
inline constexpr size_t kSketchRows = 112;

/// A MinHash signature, with each of its rows mixed down to one byte. Two documents have equal rows
/// about as often as their Jaccard similarity says. Each word is a band of eight rows.
using Sketch = std::array<uint64_t, kSketchRows / sizeof(uint64_t)>;

/// Makes the sketches of documents, one after another. All kernels give the same sketches.
class MinHasher {
 public:
  explicit MinHasher(Kernel kernel);

  void add(std::span<const uint64_t> shingles);
  /// Ends the document. If it had no shingle, its sketch is all zeros.
  Sketch finish();

 private:
  void (*update_)(std::span<const uint64_t>, uint32_t*);
  alignas(64) std::array<uint32_t, kSketchRows> minima_{};
  bool is_empty_ = true;
};

/// The number of places at which two sketches, or two hashes, have the same byte.
inline size_t count_equal_bytes(std::span<const uint64_t> first, std::span<const uint64_t> second) {
  const std::string_view a = bytes_of(first);
  const std::string_view b = bytes_of(second);
  uint8_t equal = 0;
  for (size_t i = 0; i < a.size(); ++i)
    equal = static_cast<uint8_t>(equal + (a[i] == b[i] ? 1 : 0));
  return equal;
}

}  // namespace tokenmill
