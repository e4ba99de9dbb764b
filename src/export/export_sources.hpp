#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/memory_budget.hpp"
#include "dataset/index.hpp"
#include "export/export_options.hpp"
#include "pipeline/context.hpp"

namespace tokenmill {

struct ExportSource {
  Layout layout;
  Index index;
  /// The number of its first document among those of all sources.
  uint64_t first_document = 0;
};

struct ExportShard {
  size_t source = 0;
  /// In that source's index.
  size_t number = 0;
  /// Among the documents of all sources.
  uint64_t first_document = 0;
  uint64_t bytes = 0;
};

/// The datasets of an export. Their documents are numbered in one sequence. Every rank must see
/// every shard.
class ExportSources {
 public:
  /// All ranks call it. Throws if the datasets do not go together, or into the format.
  ExportSources(const World& world, const ExportOptions& options, MemoryBudget& budget);

  [[nodiscard]] const std::vector<ExportSource>& all() const { return sources_; }
  [[nodiscard]] const ExportSource& operator[](size_t source) const { return sources_[source]; }
  [[nodiscard]] uint64_t documents() const;
  /// The largest of any source, since some may have added tokens.
  [[nodiscard]] uint64_t vocab_size() const { return vocab_size_; }
  [[nodiscard]] size_t id_bytes() const { return id_bytes_for(vocab_size_); }

  /// What goes into the export beside the ids.
  [[nodiscard]] bool has_masks() const { return has_masks_; }
  [[nodiscard]] const std::vector<std::string>& field_names() const { return field_names_; }

  /// The one id that ends documents in this export. Unset if no dataset has an EOS.
  [[nodiscard]] std::optional<TokenId> eos() const { return eos_; }
  [[nodiscard]] bool appends_eos() const { return options_.appends_eos; }

  [[nodiscard]] const ExportSource& source_of(uint64_t document) const;
  /// One whose tokenizer knows every id.
  [[nodiscard]] const ExportSource& widest() const;

  /// This rank's share of the shards, for a pass over all of them.
  [[nodiscard]] const std::vector<ExportShard>& own_shards() const { return own_; }
  [[nodiscard]] uint64_t own_bytes() const { return own_bytes_; }
  [[nodiscard]] ExportShard shard_holding(uint64_t document) const;

  /// Throws unless it is the shard that the index records, and the format can hold all of it.
  [[nodiscard]] std::unique_ptr<ShardReader> open(const ExportShard& shard, Fetch fetch) const;

  /// Calls `visit(source, document, tokens)` for each document of this rank's shards, and reads no
  /// ids. An appended EOS counts. All ranks call it.
  void for_each_length(const World& world,
                       const std::function<void(size_t, uint64_t, uint64_t)>& visit) const;

 private:
  void add(const fs::path& folder, MemoryBudget& budget);
  void choose_eos(const MemoryBudget& budget);
  void find_missing_eos();
  void share_shards(const World& world);
  [[nodiscard]] ExportShard shard_of(size_t source, size_t number) const;

  const ExportOptions& options_;
  const ExportFormat& format_;
  std::vector<ExportSource> sources_;
  std::vector<ExportShard> own_;
  uint64_t own_bytes_ = 0;
  uint64_t vocab_size_ = 0;
  bool has_masks_ = false;
  std::optional<TokenId> eos_;
  std::vector<bool> lacks_eos_;  // With --append-eos: for each document of this rank's shards.
  std::vector<std::string> field_names_;
};

}  // namespace tokenmill
