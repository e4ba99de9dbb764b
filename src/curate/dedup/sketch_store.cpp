#include "curate/dedup/sketch_store.hpp"

#include <algorithm>
#include <utility>

#include "curate/checkpoint_file.hpp"
#include "curate/dedup/priority.hpp"
#include "curate/dedup/sketcher.hpp"

namespace tokenmill {

SketchColumns SketchColumns::of(const CurateOptions& options, const Sources& sources) {
  const bool is_near = options.dedup == Dedup::near && sources.curated().index.kind == "text";
  return {is_near ? Sketch().size() : 0, options.prefer.empty() ? 0 : Priority().size()};
}

SketchStore::SketchStore(const CurationJob& job)
    : job_(job), columns_(SketchColumns::of(job.options, job.sources)) {
  std::optional<WordScanner> scanner;
  std::optional<size_t> scanned_dataset;
  uint64_t reused = 0;
  for_each_shard(job, job.sources.own(), [&](const SourceShard& shard) {
    if (shard.units == 0) return;
    if (is_sound_checkpoint(path_of(shard))) {
      ++reused;
      return;
    }
    if (columns_.bands > 0 && std::exchange(scanned_dataset, shard.dataset) != shard.dataset) {
      scanner.reset();
      scanner.emplace(job.sources.load_texts(shard.dataset), job.options.folds_numbers);
    }
    write_sketches(job, shard, scanner ? &*scanner : nullptr, path_of(shard));
  });
  reused = job.context.world.sum(reused);
  if (reused > 0 && job.context.world.is_leader()) {
    job.context.console.message("going on: an earlier run has hashed " +
                                format_count(reused, "shard"));
  }
}

// The 1 is the version of the hashes and of the layout.
fs::path SketchStore::path_of(const SourceShard& shard) const {
  return checkpoint_path(
      job_.work_folder, shard.checksum,
      fmt::format("sketches 1 {} {} {} {} {} {}", shard.dataset, job_.sources.is_curated(shard),
                  job_.sources.datasets()[shard.dataset].has_same_ids, columns_.bands,
                  job_.options.folds_numbers, job_.options.prefer));
}

void SketchStore::read(const SourceShard& shard, SketchSection section, uint64_t first,
                       std::span<uint64_t> values) {
  if (open_shard_ != &shard) {
    open_file_ = File::open(path_of(shard));
    open_shard_ = &shard;
  }
  const uint64_t tile = first / kTileUnits * kTileUnits;
  const uint64_t tile_units = std::min(kTileUnits, shard.units - tile);
  const uint64_t place =
      tile * columns_.count() + section.first * tile_units + (first - tile) * section.words;
  read_elements(*open_file_, place * sizeof(uint64_t), values);
}

void SketchStore::gather(std::span<const uint64_t> units, SketchSection section,
                         std::span<uint64_t> rows) {
  const size_t width = section.words;
  while (!units.empty()) {
    const SourceShard& shard = job_.sources.own_shard_of(units.front());
    const uint64_t tile_end =
        std::min(round_up(units.front() - shard.first_unit + 1, kTileUnits), shard.units);
    const std::span in_tile(units.begin(),
                            std::ranges::lower_bound(units, shard.first_unit + tile_end));
    for_each_dense_run(in_tile, width * sizeof(uint64_t), [&](size_t begin, size_t end) {
      run_.resize((units[end - 1] - units[begin] + 1) * width);
      read(shard, section, units[begin] - shard.first_unit, run_);
      for (size_t i = begin; i < end; ++i) {
        std::copy_n(&run_[(units[i] - units[begin]) * width], width, &rows[i * width]);
      }
    });
    units = units.subspan(in_tile.size());
    rows = rows.subspan(in_tile.size() * width);
  }
}

}  // namespace tokenmill
