#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/kept_value.hpp"
#include "core/masked_document.hpp"
#include "core/numbers.hpp"
#include "core/tally.hpp"
#include "core/token_sink.hpp"
#include "dataset/array.hpp"
#include "dataset/compression.hpp"
#include "dataset/histogram.hpp"
#include "dataset/layout.hpp"
#include "dataset/shard_entry.hpp"

namespace tokenmill {

struct TooManyPieces : std::exception {};

/// Writes shards, one after another. Ids stream to the file as they come; only the arrays with an
/// element for each document are held. A shard that is not committed leaves nothing behind.
class ShardWriter final : public TokenSink {
 public:
  static constexpr uint64_t kFixedMemory = 4 * kMiB;  // Buffers, and HDF5's own.
  /// The caller allows this much for the paths of origins. More counts against `max_documents`.
  static constexpr uint64_t kMemoryForPaths = 2 * kMiB;
  static constexpr uint64_t kMemoryPerDocument = 2 * sizeof(uint64_t);

  enum class Content : uint8_t { ids, masks, masks_and_media };

  /// The pieces of a split record stay together, so a shard may go on until it has twice
  /// `max_documents`; past that, `end_document` throws TooManyPieces.
  ShardWriter(Layout layout, uint64_t fingerprint, size_t id_bytes, uint64_t max_documents,
              Content content = Content::ids, Compression compression = Compression::none);
  ~ShardWriter() override;

  /// Before `begin`: names the fields that each document keeps.
  void keep_fields(std::vector<std::string> names) { field_names_ = std::move(names); }
  /// The kept values, one for each name, of the documents that end from now on. They are not
  /// copied until a document ends.
  void set_fields(std::span<const KeptValue> values) { fields_ = values; }

  /// Before `begin`: lets it write the ids with direct I/O, through that much more memory.
  void use_buffers(uint64_t bytes) { buffers_.emplace(bytes, Pages::Size::huge); }

  /// For a job that older readers would misread, whatever its records.
  void require_version(uint64_t version) { min_version_ = version; }

  void begin(Position begin);

  [[nodiscard]] bool full() const;

  /// Makes a document of the ids written since the last. A new `origin.input` starts a new `path`.
  void end_document(Position origin, std::string_view path);

  void note_text(uint64_t input, TextSize text) {
    if (texts_.empty() || texts_.back().input != input) texts_.push_back({input, {}});
    texts_.back().text += text;
  }

  /// Gives the last `pieces` documents the split key of the record that they were cut from.
  void set_split_key(uint64_t pieces, uint64_t key);

  /// Writes a whole document, in a shard with masks.
  void add_masked(const MaskedDocument& sample, Position origin, std::string_view path);

  /// Takes back the few ids written since the last document, such as a BOS.
  void abandon_document() { rewind(shard_start_ + offsets_.back()); }

  /// Lists a bad record. The list is committed with the shard.
  void reject(std::string_view path, uint64_t offset, Drop reason, std::string_view problem);

  /// Stores `more` beside the shard's own arrays, and adds its documents to `histogram`. The shard
  /// becomes durable under its name while the next is written, and shards do so in order.
  ShardEntry commit(Position end, const Tally& tally, std::span<const Array> more,
                    Histogram& histogram);

  /// Until this returns, the last commit may still fail, and its entry must not be relied on.
  void wait_for_disk();

 private:
  struct Files;

  void drain() override;
  void write_through(uint64_t to);
  void note_document(Position origin, std::string_view path);
  void write_origins();
  /// Each is held as a string, and then stored at the width of the longest.
  [[nodiscard]] uint64_t paths_memory() const { return paths_.size() * (2 * longest_path_ + 144); }

  /// What is held for the shard's documents and their fields, in units of kMemoryPerDocument.
  [[nodiscard]] uint64_t documents_held() const;

  Layout layout_;
  uint64_t fingerprint_;
  uint64_t max_documents_;
  Content content_;
  bool is_compressed_;
  std::vector<std::string> field_names_;
  std::span<const KeptValue> fields_;
  std::optional<Pages> buffers_;
  std::unique_ptr<Files> files_;
  Position begin_;
  uint64_t shard_start_ = 0;  // The count of ids when the shard began.
  std::vector<uint64_t> offsets_;
  std::vector<uint64_t> positions_;
  std::vector<uint64_t> split_keys_;  // Empty until a record is split.
  std::vector<std::string> paths_;
  std::vector<uint64_t> path_starts_;
  uint64_t last_input_ = 0;
  size_t longest_path_ = 0;
  std::vector<InputText> texts_;
  uint64_t min_version_ = 1;
  Digest digest_;
  Hasher data_hasher_;
  Hasher document_hasher_;  // Only for a document that outgrows the buffer.
  std::future<void> last_commit_;
};

}  // namespace tokenmill
