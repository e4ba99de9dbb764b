#include "dataset/shard_subset.hpp"

#include <algorithm>
#include <memory>
#include <string_view>

#include "dataset/array_filter.hpp"
#include "dataset/column_writer.hpp"
#include "dataset/common_attributes.hpp"
#include "dataset/kept_documents.hpp"
#include "dataset/media_copies.hpp"
#include "dataset/shard_walk.hpp"
#include "dataset/split_keys.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

// An input that is left with no document is no longer listed.
void copy_origins(const Hdf5File& source, const Subset& subset, ArrayFilter& filter) {
  filter.copy_rows("origin/positions");
  std::vector<bool> keep_path;
  std::vector<uint64_t> starts{0};
  ArrayStream old_starts(source, "origin/starts");
  SubsetCursor cursor(source, subset);
  uint64_t document = old_starts.take_count();
  for (uint64_t left = source.rows("origin/paths"); left > 0; --left) {
    uint64_t kept = 0;
    const uint64_t end = old_starts.take_count();
    for (; document < end && cursor.next(); ++document) kept += cursor.copies();
    keep_path.push_back(kept > 0);
    if (kept > 0) starts.push_back(starts.back() + kept);
  }
  old_starts.check_hash();
  filter.copy_rows("origin/paths", keep_path);
  filter.write(Array::of<uint64_t>("origin/starts", starts));
}

void copy_fields(const ShardReader& shard, ArrayFilter& filter) {
  for (size_t column = 0; column < shard.field_names().size(); ++column) {
    const auto array = [&](std::string_view part) { return column_array(column, part); };
    filter.copy_rows(array("types"));
    if (shard.has(array("numbers"))) filter.copy_rows(array("numbers"));
    if (!shard.has(array("offsets"))) continue;
    filter.copy_offsets(array("offsets"));
    filter.copy_ranges(array("bytes"), array("offsets"));
  }
}

}  // namespace

SubsetTotals measure_subset(const ShardReader& source, const Subset& subset) {
  KeptDocuments kept(source, subset, nullptr, nullptr);
  walk_documents(source, kept);
  return kept.totals();
}

void SubsetWriter::link_companions(const ShardReader& shard, Position begin,
                                   const fs::path& written) const {
  check_rejected_list(source_.rejected(begin), shard.tally());
  if (path_exists(source_.rejected(begin))) {
    make_folder(target_.rejected());
    remove_file(target_.rejected(begin));
    link_or_copy(source_.rejected(begin), target_.rejected(begin));
    sync_folder(target_.rejected());
  }
  if (shard.entry().format_version == 1 || !shard.has("media")) return;
  link_media_copies(source_, ShardReader(written), target_);
  sync_media_copies(target_);
}

SubsetTotals SubsetWriter::write(const ShardReader& shard, Position begin, const Subset& subset,
                                 const RemovalCounts& removed) {
  const Hdf5File& source = shard.file();
  const bool is_compressed = shard.entry().tokens > 0 && !source.location("data");
  auto pending = std::make_unique<PendingFile>(target_.shard(begin));
  Hdf5File target(pending->file().path(),
                  is_compressed ? Hdf5File::Mode::create_compressed : Hdf5File::Mode::create);
  ArrayFilter filter(source, target, pending->file(), subset);

  ArrayCopy data = filter.begin("data", filter.tokens(), "data");
  // Keys for the new cuts alone would pass off older pieces without keys as whole records.
  std::optional<ArrayCopy> keys;
  if (source.has(kSplitKeysArray) || (filter.has_cuts() && has_split_keys(shard)))
    keys.emplace(filter.begin(kSplitKeysArray, filter.documents(), "origin/positions"));
  KeptDocuments kept(shard, subset, &data, keys ? &*keys : nullptr);
  walk_documents(shard, kept);
  data.close();
  if (keys) keys->close();
  SubsetTotals totals = kept.totals();
  filter.write_token_offsets();
  if (source.has("loss_mask")) filter.copy_ranges("loss_mask", "offsets");
  if (source.has("media")) {
    filter.copy_offsets("media/offsets");
    for (const char* name : {"media/paths", "media/grid", "media/kinds"}) {
      filter.copy_ranges(name, "media/offsets");
    }
  }
  copy_origins(source, subset, filter);
  copy_fields(shard, filter);
  filter.write(Array::of<uint64_t>(RemovalCounts::kArray, removed.by_reason));
  if (filter.has_cuts()) {
    const uint64_t limit = subset.limit.max.value();
    filter.write(Array::of<uint64_t>(kCutLengthArray, {&limit, 1}));
  }
  if (const uint64_t& pieces = totals.tally.short_pieces_dropped; pieces > 0)
    filter.write(Array::of<uint64_t>("notes/short_pieces_dropped", {&pieces, 1}));
  filter.copy_the_rest();
  for (const auto& [name, count] : Tally::counts()) target.set_count(name, totals.tally.*count);
  target.set_count("fingerprint", fingerprint_);
  if (shard.rules_revision() > 0) target.set_count("rules_revision", shard.rules_revision());
  write_common_attributes(target, totals.entry.digest, totals.entry.format_version);
  target.close();

  link_companions(shard, begin, pending->file().path());
  totals.entry.file_bytes = pending->file().stamp().size;
  UploadOptions upload{.must_be_new = true};
  if (const uint64_t bytes = totals.entry.tokens * source.element_bytes("data");
      data.location() && bytes >= Hdf5File::kMinAdopted) {
    upload.bulk = {*data.location(), *data.location() + bytes};
  }
  wait_for_disk();
  last_commit_ = std::async(std::launch::async | std::launch::deferred,
                            [file = std::move(pending), upload] { file->commit(upload); });
  return totals;
}

}  // namespace tokenmill
