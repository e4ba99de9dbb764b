#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "core/kept_value.hpp"
#include "core/numbers.hpp"

namespace tokenmill {

class ShardReader;

/// Streams one kept field of a shard, in the order of its documents. It checks no checksum:
/// ShardReader::check does. Wrong content throws Corruption.
class ColumnReader {
 public:
  /// Its buffers, apart from a copy of one value that spans two blocks.
  static constexpr uint64_t kMemory = 640 * kKiB;

  /// `shard` must outlive this. If the shard lacks the field, every value is null.
  ColumnReader(const ShardReader& shard, std::string_view name, uint64_t first_document = 0);
  ColumnReader(ColumnReader&& other) noexcept;
  ColumnReader& operator=(ColumnReader&& other) noexcept;
  ~ColumnReader();

  /// The next document's value. Its text lasts until the next call.
  KeptValue next();

  /// The same without the text, and the size of that. No later call may be `next`.
  std::pair<KeptValue, uint64_t> skip_next();

  /// Throws unless all of a shard's columns have a valid value for each of its documents.
  static void check(const ShardReader& shard);

 private:
  class Streams;

  std::unique_ptr<Streams> streams_;
};

}  // namespace tokenmill
