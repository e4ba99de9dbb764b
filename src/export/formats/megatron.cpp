// PREFIX.bin is the ids back to back. PREFIX.idx is a header, then each sequence's length (int32),
// its start in bytes (int64), and the first sequence of each document and their count (int64).
// Here a document is one sequence. Each rank writes its own range of all four arrays.

#include <cstring>
#include <numeric>
#include <optional>
#include <string_view>
#include <vector>

#include "export/export_job.hpp"
#include "storage/buffered_writer.hpp"
#include "storage/lease.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kMegatronHeader = 34;

// As Megatron's own preprocessing chooses.
size_t megatron_id_bytes(uint64_t vocab_size) { return vocab_size < 65500 ? 2 : 4; }

struct Amount {
  uint64_t documents = 0;
  uint64_t tokens = 0;
};

fs::path bin_of(const ExportJob& job) { return fs::path(job.options.output).concat(".bin"); }
fs::path idx_of(const ExportJob& job) { return fs::path(job.options.output).concat(".idx"); }

// A .bin with no .idx is an unfinished export if a partial .idx lies beside it.
void check_prefix_is_free(const ExportJob& job) {
  const bool has_idx = path_exists(idx_of(job));
  const bool is_taken = has_idx || (path_exists(bin_of(job)) && partials_of(idx_of(job)).empty());
  if (!is_taken || job.options.overwrite) return;
  throw Error("{} exists; give another --output, or --overwrite to replace it",
              (has_idx ? idx_of(job) : bin_of(job)).string());
}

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

void write_header(const fs::path& idx, size_t id_bytes, uint64_t documents) {
  constexpr uint8_t kInt32 = 4;
  constexpr uint8_t kUint16 = 8;
  BufferedWriter header(idx, 0);
  header.add({"MMIDIDX\0\0", 9});
  header.add_number(uint64_t{1});
  header.add_number(id_bytes == 2 ? kUint16 : kInt32);
  header.add_number(documents);
  header.add_number(documents + 1);
  header.close();
}

void write_ranges(const ExportJob& job, TokenStream& stream, Amount at) {
  const uint64_t documents = job.selection.value().documents();
  const size_t id_bytes = megatron_id_bytes(job.index.vocab_size);
  const fs::path idx = partial_path(idx_of(job), job.token);
  BufferedWriter ids(partial_path(bin_of(job), job.token), at.tokens * id_bytes);
  BufferedWriter lengths(idx, kMegatronHeader + 4 * at.documents);
  BufferedWriter starts(idx, kMegatronHeader + 4 * documents + 8 * at.documents);
  BufferedWriter bounds(idx, kMegatronHeader + 12 * documents + 8 * at.documents);
  const auto add_length = [&](uint64_t length) {
    lengths.add_number(narrow<int32_t>(length));
    starts.add_number(at.tokens * id_bytes);
    bounds.add_number(at.documents++);
    at.tokens += length;
  };
  const auto add_ids = [&](std::string_view stored) {
    if (id_bytes == id_bytes_for(job.index.vocab_size)) return ids.add(stored);
    for (uint16_t id = 0; !stored.empty(); stored.remove_prefix(sizeof(id))) {
      std::memcpy(&id, stored.data(), sizeof(id));
      ids.add_number(int32_t{id});
    }
  };
  stream.read(job.piece(job.world.rank(), job.world.size()), add_length, add_ids);
  if (job.world.rank() + 1 == job.world.size()) bounds.add_number(documents);
  for (BufferedWriter* writer : {&ids, &lengths, &starts, &bounds}) writer->close();
}

uint64_t sum_before(const World& world, uint64_t own) {
  std::vector<uint64_t> all(world.size());
  all[world.rank()] = own;
  world.sum(all);
  return std::reduce(all.begin(), all.begin() + static_cast<ptrdiff_t>(world.rank()));
}

}  // namespace

ExportResult export_megatron(const ExportJob& job) {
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
  const Amount before{sum_before(world, own.documents), sum_before(world, own.tokens)};
  const uint64_t tokens = world.sum(own.tokens);

  std::optional<MegatronFiles> files;
  const fs::path idx = partial_path(idx_of(job), job.token);
  const uint64_t documents = job.selection.value().documents();
  world.on_leader([&] {
    make_folder(folder_of(idx));
    files.emplace(job);
    set_size(partial_path(bin_of(job), job.token),
             tokens * megatron_id_bytes(job.index.vocab_size));
    set_size(idx, kMegatronHeader + 20 * documents + 8);
  });
  try {
    world.together([&] {
      job.check_shared(idx);
      if (world.is_leader()) write_header(idx, megatron_id_bytes(job.index.vocab_size), documents);
      write_ranges(job, stream, before);
    });
    world.on_leader([&] { files.value().commit(); });
  } catch (const SharedError&) {
    world.on_leader([&] { files.value().check_lease(); });
    throw;
  }
  return {documents, tokens, job.options.output.string() + ".bin and .idx"};
}

}  // namespace tokenmill
