#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "tokenmill/core/file.hpp"
#include "tokenmill/core/tally.hpp"
#include "tokenmill/core/token_sink.hpp"
#include "tokenmill/dataset/histogram.hpp"
#include "tokenmill/dataset/shard_entry.hpp"

namespace tokenmill {

class Hdf5File;

struct Document {
  std::vector<TokenId> ids;
  std::string origin_path;
  uint64_t origin_position = 0;
};

/// Reads a committed shard. Whatever it finds wrong is an Error that names the file.
class ShardReader {
 public:
  explicit ShardReader(const fs::path& path);
  ShardReader(const ShardReader&) = delete;
  ShardReader& operator=(const ShardReader&) = delete;
  ~ShardReader();

  [[nodiscard]] uint64_t fingerprint() const;
  [[nodiscard]] const ShardEntry& entry() const { return entry_; }
  [[nodiscard]] Tally tally() const;

  /// Checks /offsets, a slice at a time, and only then adds the documents to `histogram`.
  void add_lengths_to(Histogram& histogram) const;

  [[nodiscard]] Document document(uint64_t number) const;

  /// Reads what Array::of_rows stored.
  template <class Row>
  [[nodiscard]] std::vector<Row> rows(const std::string& name) const {
    const std::vector<uint64_t> values = table(name, sizeof(Row) / sizeof(uint64_t));
    std::vector<Row> result(values.size() * sizeof(uint64_t) / sizeof(Row));
    if (!values.empty()) {
      std::memcpy(static_cast<void*>(result.data()), values.data(), result.size() * sizeof(Row));
    }
    return result;
  }

 private:
  [[nodiscard]] std::vector<uint64_t> table(const std::string& name, size_t columns) const;

  std::unique_ptr<Hdf5File> file_;
  ShardEntry entry_;
};

}  // namespace tokenmill
