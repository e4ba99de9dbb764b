#include "tokenmill/dataset/index.hpp"

#include <algorithm>

#include "common_attributes.hpp"
#include "hdf5_file.hpp"
#include "tokenmill/core/numbers.hpp"

namespace tokenmill {
namespace {

constexpr const char* kFormatName = "tokenmill";

int64_t stored_id(std::optional<TokenId> id) { return id ? int64_t{*id} : -1; }

std::optional<TokenId> loaded_id(int64_t id) {
  return id < 0 ? std::nullopt : std::optional(narrow<TokenId>(id));
}

void check_shard_sizes(const Layout& layout, const Index& index) {
  for (size_t i = 0; i < index.shard_names.size(); ++i) {
    const fs::path path = layout.folder() / index.shard_names[i];
    std::error_code error;
    if (fs::file_size(path, error) != index.shard_bytes[i]) {
      throw Error("{} {}; copy it again, or run the same convert command again", path.string(),
                  error ? "is missing" : "is not the size that the index records");
    }
  }
}

}  // namespace

void Index::add_shard(const ShardEntry& shard) {
  shard_names.push_back(Layout::shard_name(shard.part.begin));
  shard_bytes.push_back(shard.file_bytes);
  document_starts.push_back(documents() + shard.documents);
  token_starts.push_back(tokens() + shard.tokens);
  digest.append(shard.digest, shard.documents);
}

void write_index(const Layout& layout, const Index& index) {
  const std::span<const uint64_t> counts = index.histogram.counts();
  std::vector<uint64_t> edges(counts.size() + 1);
  for (size_t bin = 0; bin < edges.size(); ++bin) edges[bin] = Histogram::edge(bin);

  PendingFile pending(layout.index());
  Hdf5File file(pending.file().path(), Hdf5File::Mode::create);
  file.set_text("format", kFormatName);
  write_common_attributes(file, index.digest);
  file.set_text("kind", index.kind);
  file.set_count("documents", index.documents());
  file.set_count("tokens", index.tokens());
  file.set_count("vocab_size", index.vocab_size);
  file.set_integer("bos_id", stored_id(index.bos_id));
  file.set_integer("eos_id", stored_id(index.eos_id));
  file.set_text("job", index.job);
  file.write_strings("shard_names", index.shard_names);
  file.write_array(Array::of<uint64_t>("shard_bytes", index.shard_bytes));
  file.write_array(Array::of<uint64_t>("document_starts", index.document_starts));
  file.write_array(Array::of<uint64_t>("token_starts", index.token_starts));
  file.write_array(Array::of<uint64_t>("histogram/edges", edges));
  file.write_array(Array::of("histogram/counts", counts));
  file.close();
  pending.commit();
}

Index read_index(const Layout& layout) {
  std::error_code ignored;
  if (!fs::exists(layout.index(), ignored)) {
    throw Error("{} has no index.h5, so it is {}", layout.folder().string(),
                fs::exists(layout.job(), ignored)
                    ? "not finished; run the same convert command again"
                    : "not a dataset; give the --output folder of a convert command");
  }
  const Hdf5File file(layout.index(), Hdf5File::Mode::read);
  if (file.text("format") != kFormatName) file.throw_damaged("it is not tokenmill's");
  Index index;
  index.digest = read_common_attributes(file, layout.index());
  index.kind = file.text("kind");
  index.vocab_size = file.count("vocab_size");
  index.bos_id = loaded_id(file.integer("bos_id"));
  index.eos_id = loaded_id(file.integer("eos_id"));
  index.job = file.text("job");
  index.shard_names = file.read_strings("shard_names");
  index.shard_bytes = file.read_counts("shard_bytes");
  index.document_starts = file.read_counts("document_starts");
  index.token_starts = file.read_counts("token_starts");
  index.histogram = Histogram(file.read_counts("histogram/counts"));
  const size_t shards = index.shard_names.size();
  if (index.shard_bytes.size() != shards || index.document_starts.size() != shards + 1 ||
      index.token_starts.size() != shards + 1) {
    file.throw_damaged("its arrays differ in length");
  }
  check_shard_sizes(layout, index);
  return index;
}

Document read_document(const Layout& layout, const Index& index, uint64_t number) {
  const auto& starts = index.document_starts;
  const auto after = std::upper_bound(starts.begin(), starts.end(), number);
  const auto shard = static_cast<size_t>(after - starts.begin()) - 1;
  return ShardReader(layout.folder() / index.shard_names.at(shard))
      .document(number - starts[shard]);
}

}  // namespace tokenmill
