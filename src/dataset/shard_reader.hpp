#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/masked_document.hpp"
#include "core/tally.hpp"
#include "core/token_sink.hpp"
#include "dataset/histogram.hpp"
#include "dataset/shard_entry.hpp"
#include "storage/file.hpp"
#include "storage/scratch.hpp"

namespace tokenmill {

class DocumentVisitor;
class Hdf5File;

struct Origin {
  std::string path;
  uint64_t position = 0;
  bool operator==(const Origin&) const = default;
};

/// What one input file gave to a shard.
struct FileTotal {
  std::string path;
  uint64_t documents = 0;
  uint64_t tokens = 0;
};

struct Document {
  std::vector<TokenId> ids;
  Origin origin;
  /// Empty in a text dataset.
  std::vector<uint8_t> mask;
  std::vector<Media> media;
  /// The name of each kept field, and its value as JSON.
  std::vector<std::pair<std::string, std::string>> fields = {};
};

/// Reads a committed shard. Wrong content throws Corruption, and a failed read throws IoError.
class ShardReader {
 public:
  /// Of a shard on S3, `Fetch::without_bulk` leaves out the ids, which must then not be asked for.
  explicit ShardReader(const fs::path& path, Fetch fetch = Fetch::whole);
  ShardReader(const ShardReader&) = delete;
  ShardReader& operator=(const ShardReader&) = delete;
  ~ShardReader();

  [[nodiscard]] uint64_t fingerprint() const;
  /// See kRulesRevision.
  [[nodiscard]] uint64_t rules_revision() const;
  [[nodiscard]] const ShardEntry& entry() const { return entry_; }
  [[nodiscard]] Tally tally() const;

  /// Reads all of it, a block at a time: checksums, offsets, the range of its ids and its digest.
  /// Ids that were not fetched are not checked. `also` gets the documents as they are read, and so
  /// before they are known to be sound.
  void check(uint64_t vocab_size, DocumentVisitor* also = nullptr) const;

  /// The shard must have been checked.
  void add_lengths_to(Histogram& histogram) const;

  [[nodiscard]] Document document(uint64_t number) const;
  [[nodiscard]] Origin origin(uint64_t number) const;
  /// The fields that it keeps. ColumnReader gives their values.
  [[nodiscard]] std::vector<std::string> field_names() const;
  void for_each_media_path(const std::function<void(std::string_view)>& visit) const;
  /// In order, without the files that gave no document.
  [[nodiscard]] std::vector<FileTotal> file_totals() const;
  /// The first of the documents that were split from the same record, and how many there are.
  [[nodiscard]] std::pair<uint64_t, uint64_t> record_of(uint64_t number) const;
  [[nodiscard]] Digest digest_of(uint64_t first, uint64_t count) const;

  /// For the other readers of this module.
  [[nodiscard]] const Hdf5File& file() const { return *file_; }
  [[nodiscard]] bool has(const std::string& name) const;

  /// Reads an array of bytes.
  [[nodiscard]] std::string text(const std::string& name) const;

  /// Reads what Array::of_rows stored.
  template <class Row>
  [[nodiscard]] std::vector<Row> rows(const std::string& name) const {
    constexpr size_t kWord = sizeof(uint64_t);
    const std::vector<uint64_t> values = table(name, sizeof(Row) / kWord);
    std::vector<Row> result(values.size() * kWord / sizeof(Row));
    if (!values.empty()) {
      std::memcpy(static_cast<void*>(result.data()), values.data(), result.size() * sizeof(Row));
    }
    return result;
  }

 private:
  friend class ColumnReader;

  [[nodiscard]] std::vector<uint64_t> table(const std::string& name, size_t columns) const;

  [[nodiscard]] std::vector<Media> media_of(uint64_t number) const;

  std::unique_ptr<Hdf5File> file_;
  ShardEntry entry_;
};

/// Throws unless the list has `count` lines, each about a `noun`. An empty one need not exist.
void check_list(const fs::path& path, uint64_t count, std::string_view noun);

/// Throws unless the list has a line for each record that the shard's tally says it skipped.
void check_rejected_list(const fs::path& path, const Tally& tally);

}  // namespace tokenmill
