#include "curate/dedup/sketcher.hpp"

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "curate/checkpoint_file.hpp"
#include "curate/dedup/priority.hpp"
#include "curate/dedup/sketch_store.hpp"
#include "curate/words/ngram_stream.hpp"
#include "dataset/shard_walk.hpp"

namespace tokenmill {
namespace {

class Sketcher final : public DocumentHasher {
 public:
  Sketcher(const CurationJob& job, const SourceShard& shard, const ShardReader& reader,
           WordScanner* scanner, CheckpointWriter& file)
      : minhash_(job.options.kernel),
        columns_(SketchColumns::of(job.options, job.sources)),
        is_paired_(job.sources.documents_per_unit() == 2),
        has_exact_hash_(job.sources.datasets()[shard.dataset].has_same_ids),
        file_(file),
        tile_(columns_.whole_sketch().first * kStride) {
    if (scanner != nullptr) {
      shingles_.emplace(*scanner, kShingleWords,
                        [this](std::span<const uint64_t> some) { minhash_.add(some); });
    }
    if (columns_.priorities > 0 && job.sources.is_curated(shard))
      priorities_.emplace(reader, job.options.prefer);
  }

  void add_ids(std::string_view ids) override {
    DocumentHasher::add_ids(ids);
    if (shingles_) shingles_->add_ids(ids);
  }

  void end_document() override {
    if (priorities_) put(columns_.first_priority(), priorities_->next());
    if (is_paired_ && !std::exchange(is_mid_pair_, !is_mid_pair_)) {
      const std::array<uint64_t, 2> chosen = hasher().wide_value();
      hasher().reset();
      return hasher().add(bytes_of(std::span<const uint64_t>(chosen)));
    }
    if (has_exact_hash_) put(0, hasher().wide_value());
    hasher().reset();
    if (shingles_) {
      shingles_->end_document();
      put(SketchColumns::kFirstBand, sketches_.emplace_back(minhash_.finish()));
    }
    if (++held_ == SketchStore::kTileUnits) write_tile();
  }

  void write_tile() {
    for (size_t column = 0; column < columns_.whole_sketch().first; ++column) {
      file_.append(bytes_of(std::span(tile_).subspan(column * kStride, held_)));
    }
    file_.append(bytes_of(std::span(sketches_)));
    sketches_.clear();
    held_ = 0;
  }

 private:
  // Columns that lay a power of two apart would evict each other from the CPU's cache.
  static constexpr size_t kStride = SketchStore::kTileUnits + 8;

  void put(size_t first_column, std::span<const uint64_t> values) {
    for (size_t i = 0; i < values.size(); ++i)
      tile_[(first_column + i) * kStride + held_] = values[i];
  }

  MinHasher minhash_;
  SketchColumns columns_;
  bool is_paired_;
  bool has_exact_hash_;
  bool is_mid_pair_ = false;
  CheckpointWriter& file_;
  std::optional<NgramStream> shingles_;
  std::optional<PriorityReader> priorities_;
  // A column that is never put is zeros: no key, or the best priority.
  std::vector<uint64_t> tile_;
  std::vector<Sketch> sketches_;
  size_t held_ = 0;
};

}  // namespace

void write_sketches(const CurationJob& job, const SourceShard& shard, WordScanner* scanner,
                    const fs::path& path) {
  const std::unique_ptr<ShardReader> reader = job.sources.open(shard);
  if (!job.options.prefer.empty()) check_field_checksums(*reader);
  CheckpointWriter file(path);
  Sketcher sketcher(job, shard, *reader, scanner, file);
  walk_documents(*reader, sketcher);
  sketcher.write_tile();
  file.commit();
}

}  // namespace tokenmill
