#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/token_sink.hpp"
#include "dataset/histogram.hpp"
#include "dataset/layout.hpp"
#include "dataset/shard_entry.hpp"
#include "dataset/shard_reader.hpp"
#include "storage/url.hpp"

namespace tokenmill {

/// The content of index.h5.
struct Index {
  /// The highest of its shards.
  uint64_t format_version = 1;
  std::string kind = "text";
  uint64_t vocab_size = 0;
  std::optional<TokenId> bos_id;
  std::optional<TokenId> eos_id;
  /// JSON: the tokenizer's hash and the content options.
  std::string job;

  Digest digest;
  std::vector<std::string> shard_names;
  std::vector<uint64_t> shard_bytes;
  std::vector<uint64_t> shard_digests;
  std::vector<uint64_t> document_starts{0};
  std::vector<uint64_t> token_starts{0};
  /// Only after a merge, for each shard: the dataset that converted it, and the folder from which
  /// its relative origins start. The latter is empty unless two datasets have equal origins.
  std::vector<std::string> shard_sources;
  std::vector<std::string> origin_folders;
  /// The fields that any of the shards keeps.
  std::vector<std::string> field_names;
  Histogram histogram;
  /// Of conversations before they were cut or dropped. Empty for plain text.
  Histogram uncut_histogram;

  [[nodiscard]] uint64_t documents() const { return document_starts.back(); }
  [[nodiscard]] uint64_t tokens() const { return token_starts.back(); }

  /// Shards must be added in order.
  void add_shard(const ShardEntry& shard);

  /// Where a shard's name says that it begins.
  [[nodiscard]] Position shard_begin(size_t number) const;

  /// The path of an input, as one of the shards stores it, for a reader of this dataset.
  [[nodiscard]] std::string origin_path(size_t number, const std::string& stored) const {
    return origin_folders.empty() || is_url_text(stored)
               ? stored
               : (fs::path(origin_folders[number]) / stored).string();
  }
  /// Whether `shard` is what is recorded of that number, whatever its name.
  [[nodiscard]] bool records(size_t number, const ShardEntry& shard) const;
};

/// Commits index.h5, which makes the dataset complete.
void write_index(const Layout& layout, const Index& index);

/// Throws unless the dataset is complete: an index, and every shard at the size that it records.
Index read_index(const Layout& layout);

/// The two halves of that.
Index read_index_alone(const Layout& layout);
void check_shard_size(const Layout& layout, const Index& index, size_t number);

/// `number` must be less than `index.documents()`.
Document read_document(const Layout& layout, const Index& index, uint64_t number);

}  // namespace tokenmill
