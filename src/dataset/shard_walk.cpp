#include "dataset/shard_walk.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "dataset/array_stream.hpp"

namespace tokenmill {

void walk_documents(const ShardReader& shard, uint64_t first, uint64_t count,
                    DocumentVisitor& visitor) {
  const Hdf5File& file = shard.file();
  ArrayStream offsets(file, "offsets", first);
  uint64_t at = offsets.take_count();
  if (first == 0 && at != 0) file.throw_damaged("/offsets does not start at zero");
  ArrayStream data(file, "data", at);
  std::optional<ArrayStream> mask;
  std::optional<ArrayStream> media_offsets;
  std::optional<ArrayStream> media_paths;
  uint64_t media_at = 0;
  if (file.has("loss_mask")) mask.emplace(file, "loss_mask", at);
  if (file.has("media")) {
    media_at = media_offsets.emplace(file, "media/offsets", first).take_count();
    media_paths.emplace(file, "media/paths", media_at);
  }
  for (uint64_t left = count; left > 0; --left) {
    const uint64_t end = offsets.take_count();
    if (end < at) file.throw_damaged("/offsets is disordered");
    data.take_all(end - at, [&](std::string_view ids) { visitor.add_ids(ids); });
    if (mask) mask->take_all(end - at, [&](std::string_view bytes) { visitor.add_mask(bytes); });
    if (media_offsets) {
      for (const uint64_t last = media_offsets->take_count(); media_at < last; ++media_at) {
        visitor.add_media(media_paths->take_string());
      }
    }
    at = end;
    visitor.end_document();
  }
  if (count < shard.entry().documents) return;
  offsets.check_hash();
  data.check_hash();
  for (std::optional<ArrayStream>* stream : {&mask, &media_offsets, &media_paths}) {
    if (*stream) (*stream)->check_hash();
  }
  if (at != shard.entry().tokens) file.throw_damaged("/offsets does not span /data");
}

void walk_origins(const ShardReader& shard, const std::function<void(const OriginRow&)>& visit) {
  const Hdf5File& file = shard.file();
  ArrayStream offsets(file, "offsets");
  ArrayStream positions(file, "origin/positions");
  ArrayStream paths(file, "origin/paths");
  ArrayStream starts(file, "origin/starts");
  uint64_t at = offsets.take_count();
  uint64_t next_start = starts.take_count();
  OriginRow row;
  for (uint64_t document = 0; document < shard.entry().documents; ++document) {
    for (row.is_new_path = false; next_start == document; next_start = starts.take_count()) {
      row.path = paths.take_string();
      row.is_new_path = true;
    }
    const uint64_t end = offsets.take_count();
    if (end < at) file.throw_damaged("/offsets is disordered");
    row.position = positions.take_count();
    row.tokens = end - std::exchange(at, end);
    visit(row);
  }
  for (ArrayStream* stream : {&offsets, &positions, &paths, &starts}) stream->check_hash();
}

void walk_lengths(const ShardReader& shard, const std::function<void(uint64_t)>& visit) {
  ArrayStream offsets(shard.file(), "offsets");
  uint64_t at = offsets.take_count();
  for (uint64_t left = shard.entry().documents; left > 0; --left) {
    const uint64_t end = offsets.take_count();
    if (end < at) shard.file().throw_damaged("/offsets is disordered");
    visit(end - std::exchange(at, end));
  }
  offsets.check_hash();
}

std::vector<uint64_t> first_ids_of(const ShardReader& shard, uint64_t document, uint64_t most) {
  std::array<uint64_t, 2> span{};
  shard.file().read_slice("offsets", document, span);
  std::vector<uint64_t> ids(std::min(most, span[1] - span[0]));
  shard.file().read_slice("data", span[0], ids);
  return ids;
}

void check_field_checksums(const ShardReader& shard) {
  for (const std::string& name : shard.file().array_names()) {
    if (name.starts_with("columns/")) ArrayStream(shard.file(), name).check_hash();
  }
}

// /source is left out, since it has the inputs' modification times.
uint64_t content_checksum(const ShardReader& shard) {
  std::vector<uint64_t> hashes;
  for (const std::string& name : shard.file().array_names()) {
    if (!name.starts_with("source/")) hashes.push_back(shard.file().stored_hash(name));
  }
  return hash_bytes(bytes_of(std::span(hashes)));
}

}  // namespace tokenmill
