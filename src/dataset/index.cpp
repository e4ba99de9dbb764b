#include "dataset/index.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "dataset/column_reader.hpp"
#include "dataset/column_writer.hpp"
#include "dataset/common_attributes.hpp"
#include "dataset/hdf5_file.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

constexpr const char* kFormatName = "tokenmill";

int64_t stored_id(std::optional<TokenId> id) { return id ? int64_t{*id} : -1; }

std::optional<TokenId> loaded_id(int64_t id) {
  return id < 0 ? std::nullopt : std::optional(narrow<TokenId>(id));
}

std::optional<Position> begin_named(const std::string& name) {
  const auto begin = Layout::position_in(fs::path(name).filename().native());
  return begin && Layout::shard_name(*begin) == name ? begin : std::nullopt;
}

std::vector<uint64_t> edges_of(size_t bins) {
  std::vector<uint64_t> edges(bins + 1);
  for (size_t bin = 0; bin < edges.size(); ++bin) edges[bin] = Histogram::edge(bin);
  return edges;
}

void write_histogram(Hdf5File& file, const std::string& stem, const Histogram& histogram) {
  const std::vector<uint64_t> edges = edges_of(histogram.counts().size());
  file.write_array(Array::of<uint64_t>(stem + "edges", edges));
  file.write_array(Array::of(stem + "counts", histogram.counts()));
}

Histogram read_histogram(const Hdf5File& file, const std::string& stem) {
  Histogram histogram(file.read_counts(stem + "counts"));
  if (file.read_counts(stem + "edges") == edges_of(histogram.counts().size())) return histogram;
  file.throw_damaged("its histogram has the wrong edges");
}

// HDF5 keeps such strings apart, where its own checksums do not reach.
uint64_t hash_of_texts(const Index& index) { return hash_bytes(index.kind + index.job); }

void check_sums(const Hdf5File& file, const Index& index) {
  if (file.count("text_xxh3") != hash_of_texts(index)) {
    file.throw_damaged("its attributes do not match their checksum");
  }
  const size_t shards = index.shard_names.size();
  if (index.shard_bytes.size() != shards || index.shard_digests.size() != shards ||
      index.document_starts.size() != shards + 1 || index.token_starts.size() != shards + 1 ||
      index.origin_folders.size() != index.shard_sources.size() ||
      (!index.shard_sources.empty() && index.shard_sources.size() != shards)) {
    file.throw_damaged("its arrays differ in length");
  }
  Digest digest;
  for (size_t i = 0; i < shards; ++i) {
    const std::string& name = index.shard_names[i];
    if (!begin_named(name) || (i > 0 && name <= index.shard_names[i - 1])) {
      file.throw_damaged("it names a shard wrongly");
    }
    digest.append(Digest(index.shard_digests[i]),
                  index.document_starts[i + 1] - index.document_starts[i]);
  }
  if (digest != index.digest || file.count("documents") != index.documents() ||
      file.count("tokens") != index.tokens()) {
    file.throw_damaged("its totals are not those of its shards");
  }
}

}  // namespace

void Index::add_shard(const ShardEntry& shard) {
  shard_names.push_back(Layout::shard_name(shard.part.begin));
  shard_bytes.push_back(shard.file_bytes);
  shard_digests.push_back(shard.digest.value());
  document_starts.push_back(documents() + shard.documents);
  token_starts.push_back(tokens() + shard.tokens);
  digest.append(shard.digest, shard.documents);
  format_version = std::max(format_version, shard.format_version);
}

Position Index::shard_begin(size_t number) const {
  return begin_named(shard_names[number]).value();
}

bool Index::records(size_t number, const ShardEntry& shard) const {
  return shard.file_bytes == shard_bytes[number] && shard.digest.value() == shard_digests[number] &&
         shard.documents == document_starts[number + 1] - document_starts[number] &&
         shard.tokens == token_starts[number + 1] - token_starts[number];
}

void write_index(const Layout& layout, const Index& index) {
  PendingFile pending(layout.index());
  Hdf5File file(pending.file().path(), Hdf5File::Mode::create);
  file.set_text("format", kFormatName);
  write_common_attributes(file, index.digest, index.format_version);
  file.set_text("kind", index.kind);
  file.set_count("documents", index.documents());
  file.set_count("tokens", index.tokens());
  file.set_count("vocab_size", index.vocab_size);
  file.set_integer("bos_id", stored_id(index.bos_id));
  file.set_integer("eos_id", stored_id(index.eos_id));
  file.set_text("job", index.job);
  file.set_count("text_xxh3", hash_of_texts(index));
  file.write_strings("shard_names", index.shard_names);
  file.write_array(Array::of<uint64_t>("shard_bytes", index.shard_bytes));
  file.write_array(Array::of<uint64_t>("shard_digests", index.shard_digests));
  file.write_array(Array::of<uint64_t>("document_starts", index.document_starts));
  file.write_array(Array::of<uint64_t>("token_starts", index.token_starts));
  if (!index.shard_sources.empty()) {
    file.write_strings("merged/sources", index.shard_sources);
    file.write_strings("merged/origin_folders", index.origin_folders);
  }
  if (!index.field_names.empty()) file.write_strings(kColumnNamesArray, index.field_names);
  write_histogram(file, "histogram/", index.histogram);
  if (index.kind != "text") write_histogram(file, "histogram/uncut_", index.uncut_histogram);
  file.close();
  try {
    pending.commit();
  } catch (const Error&) {
    // It may have its name, and yet not be durable.
    if (pending.is_renamed()) try_remove_file(layout.index());
    throw;
  }
}

Index read_index_alone(const Layout& layout) {
  if (!path_exists(layout.index())) {
    if (path_exists(layout.report()) &&
        read_file(layout.report()).find(R"("dry_run": true)") != std::string::npos) {
      throw Error("{} has only the report of a dry run; run curate again without --dry-run",
                  layout.folder().string());
    }
    throw Error("{} has no index.h5, so it is {}", layout.folder().string(),
                path_exists(layout.job())
                    ? "not finished; run the command that made it again"
                    : "not a dataset; give the --output folder of a convert command");
  }
  const Hdf5File file(layout.index(), Hdf5File::Mode::read);
  if (file.text("format") != kFormatName) file.throw_damaged("it is not tokenmill's");
  Index index;
  index.digest = read_common_attributes(file, layout.index());
  index.format_version = file.count("format_version");
  index.kind = file.text("kind");
  index.vocab_size = file.count("vocab_size");
  index.bos_id = loaded_id(file.integer("bos_id"));
  index.eos_id = loaded_id(file.integer("eos_id"));
  index.job = file.text("job");
  index.shard_names = file.read_strings("shard_names");
  index.shard_bytes = file.read_counts("shard_bytes");
  index.shard_digests = file.read_counts("shard_digests");
  index.document_starts = file.read_counts("document_starts");
  index.token_starts = file.read_counts("token_starts");
  if (file.has("merged")) {
    index.shard_sources = file.read_strings("merged/sources");
    index.origin_folders = file.read_strings("merged/origin_folders");
  }
  if (file.has("columns")) index.field_names = file.read_strings(kColumnNamesArray);
  check_sums(file, index);
  index.histogram = read_histogram(file, "histogram/");
  if (index.kind != "text") index.uncut_histogram = read_histogram(file, "histogram/uncut_");
  return index;
}

void check_shard_size(const Layout& layout, const Index& index, size_t number) {
  const fs::path path = layout.folder() / index.shard_names[number];
  const std::optional<FileStatus> status = stat_file(path);
  if (status && status->stamp.size == index.shard_bytes[number]) return;
  throw Corruption("{} {}, or run the command that made it again", path.string(),
                   !status ? "is missing; copy it here from the host that wrote it"
                           : "is not the size that the index records; copy it again");
}

Index read_index(const Layout& layout) {
  Index index = read_index_alone(layout);
  // On S3 one listing saves a request for each shard.
  const std::vector<std::string>& names = index.shard_names;
  std::vector<bool> is_right(names.size());
  if (is_url(layout.folder())) {
    for_each_object(layout.shards(), [&](std::string_view name, FileStamp stamp) {
      const auto [first, last] =
          std::equal_range(names.begin(), names.end(), fmt::format("shards/{}", name));
      const auto number = static_cast<size_t>(first - names.begin());
      if (first != last) is_right[number] = stamp.size == index.shard_bytes[number];
    });
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (!is_right[i]) check_shard_size(layout, index, i);
  }
  return index;
}

Document read_document(const Layout& layout, const Index& index, uint64_t number) {
  const auto& starts = index.document_starts;
  const auto after = std::upper_bound(starts.begin(), starts.end(), number);
  const auto shard = static_cast<size_t>(after - starts.begin()) - 1;
  const ShardReader reader(layout.folder() / index.shard_names.at(shard));
  Document document = reader.document(number - starts[shard]);
  for (const std::string& name : index.field_names) {
    document.fields.emplace_back(
        name, ColumnReader(reader, name, number - starts[shard]).next().to_json());
  }
  document.origin.path = index.origin_path(shard, document.origin.path);
  return document;
}

}  // namespace tokenmill
