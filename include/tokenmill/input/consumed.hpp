#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "tokenmill/core/hash.hpp"
#include "tokenmill/input/input_list.hpp"

namespace tokenmill {

/// A stretch of an input that was read, and its hash.
struct Extent {
  uint64_t input = 0;
  uint64_t offset = 0;
  uint64_t length = 0;
  uint64_t hash = 0;
};

/// Notes every byte that a reader looks at. Its records follow from those bytes and the files'
/// sizes alone, so while these are unchanged the work need not be done again.
class ConsumedLog {
 public:
  void note(Position at, std::string_view bytes);

  /// The extents so far. The log is empty afterwards.
  std::vector<Extent> take();

 private:
  void close_extent();

  std::vector<Extent> extents_;
  std::optional<Extent> open_;
  Hasher hasher_;
};

/// Reads an extent again and tells whether it holds the same bytes.
bool is_unchanged(const InputList& inputs, const Extent& extent);

}  // namespace tokenmill
