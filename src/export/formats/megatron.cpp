// On a filesystem, each rank writes its own range of the .bin and of the three arrays of the .idx.

#include <numeric>

#include "export/formats.hpp"
#include "export/formats/megatron_layout.hpp"
#include "storage/lease.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace megatron {
namespace {

// The two files as the leader publishes them, under a lease on the prefix.
class MegatronFiles {
 public:
  explicit MegatronFiles(const ExportJob& job)
      : idx_path_(idx_of(job)), lease_(fs::path(idx_path_).concat(".lock"), job.options.output) {
    check_prefix_is_free(job);  // Another export may have finished meanwhile.
    if (!path_exists(idx_path_)) remove_file(bin_of(job));
    for (const fs::path& path : {bin_of(job), idx_path_}) {
      for (const fs::path& partial : partials_of(path)) remove_file(partial);
    }
    bin_.emplace(bin_of(job), job.token);
    idx_.emplace(idx_path_, job.token);
  }

  void check_lease() const { lease_.check_afresh(); }

  // The old index goes first and the new one comes last, so no index ever meets the wrong ids.
  void commit() {
    check_lease();
    idx_.value().keep();
    remove_file(idx_path_);
    sync_folder(folder_of(idx_path_));
    bin_.value().commit();
    idx_.value().commit();
  }

 private:
  fs::path idx_path_;
  Lease lease_;
  std::optional<PendingFile> bin_;
  std::optional<PendingFile> idx_;
};

// An NFS client fills a page past the size that it knows with zeros, and writes the whole page,
// over a neighbour's bytes. So the server must have the full size before any rank opens the file.
void set_size(const fs::path& path, uint64_t size) {
  File file = File::update(path, 0);
  file.resize(size);
  file.sync_and_close();
}

void write_ranges(const ExportJob& job, TokenStream& stream, Amount before) {
  const World& world = job.world;
  BufferedWriter ids(partial_path(bin_of(job), job.token), before.tokens * id_bytes_of(job));
  IndexWriter index(job, partial_path(idx_of(job), job.token), before, world.is_leader());
  stream.read(
      job.piece(world.rank(), world.size()), [&](uint64_t length) { index.add(length); },
      [&](std::string_view stored) {
        widen(job, stored, [&](std::string_view wide) { ids.add(wide); });
      });
  ids.close();
  index.close(world.rank() + 1 == world.size());
}

void write_files(const ExportJob& job, TokenStream& stream, Amount before, uint64_t tokens) {
  const World& world = job.world;
  std::optional<MegatronFiles> files;
  const fs::path idx = partial_path(idx_of(job), job.token);
  world.on_leader([&] {
    make_folder(folder_of(idx));
    files.emplace(job);
    set_size(partial_path(bin_of(job), job.token), tokens * id_bytes_of(job));
    set_size(idx, idx_size(job));
  });
  try {
    world.together([&] {
      job.check_shared(idx);
      write_ranges(job, stream, before);
    });
    world.on_leader([&] { files.value().commit(); });
  } catch (const SharedError&) {
    world.on_leader([&] { files.value().check_lease(); });
    throw;
  }
}

std::vector<uint64_t> from_each_rank(const World& world, uint64_t own) {
  std::vector<uint64_t> all(world.size());
  all[world.rank()] = own;
  world.sum(all);
  return all;
}

}  // namespace
}  // namespace megatron

ExportResult export_megatron(const ExportJob& job) {
  using namespace megatron;
  const World& world = job.world;
  world.on_leader([&] { check_prefix_is_free(job); });
  job.check_shards();

  TokenStream stream(job.layout, job.index, job.selection.value(), job.memory);
  Amount own;
  world.together([&] {
    stream.read(job.piece(world.rank(), world.size()), [&](uint64_t length) {
      own = {own.documents + 1, own.tokens + length};
      if (length <= INT32_MAX) return;
      throw Error("{} has a document of {}, more than Megatron takes; convert with --max-length",
                  job.layout.folder().string(), format_count(length, "token"));
    });
  });
  const std::vector<uint64_t> documents = from_each_rank(world, own.documents);
  const std::vector<uint64_t> tokens = from_each_rank(world, own.tokens);
  const auto sum_of = [](const std::vector<uint64_t>& all, uint64_t ranks) {
    return std::reduce(all.begin(), all.begin() + static_cast<ptrdiff_t>(ranks));
  };
  const uint64_t total = sum_of(tokens, world.size());
  if (is_url(job.options.output)) {
    upload(job, stream, tokens);
  } else {
    write_files(job, stream, {sum_of(documents, world.rank()), sum_of(tokens, world.rank())},
                total);
  }
  return {job.selection.value().documents(), total, job.options.output.string() + ".bin and .idx"};
}

}  // namespace tokenmill
