// On a filesystem, each rank writes its own range of the .bin and of the three arrays of the .idx.

#include <numeric>

#include "export/formats.hpp"
#include "export/formats/megatron_layout.hpp"
#include "pipeline/step_progress.hpp"
#include "storage/lease.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace megatron {
namespace {

// The files as the leader publishes them, under a lease on the prefix.
class MegatronFiles {
 public:
  explicit MegatronFiles(const ExportJob& job)
      : job_(job),
        idx_path_(idx_of(job)),
        lease_(fs::path(idx_path_).concat(".lock"), job.options.output) {
    check_prefix_is_free(job);  // Another export may have finished meanwhile.
    if (!path_exists(idx_path_)) remove_file(bin_of(job));
    for (const fs::path& path : {bin_of(job), idx_path_, sources_of(job), manifest_of(job)}) {
      for (const fs::path& partial : partials_of(path)) remove_file(partial);
    }
    bin_.emplace(bin_of(job), job.token);
    sources_.emplace(sources_of(job), job.token);
    idx_.emplace(idx_path_, job.token);
  }

  void check_lease() const { lease_.check_afresh(); }

  // The old index goes first and the new one comes last, so no index ever meets the wrong ids.
  void commit() {
    check_lease();
    idx_.value().keep();
    remove_file(idx_path_);
    remove_file(manifest_of(job_));
    sync_folder(folder_of(idx_path_));
    bin_.value().commit();
    sources_.value().commit();
    describe_files(job_);
    idx_.value().commit();
  }

 private:
  const ExportJob& job_;
  fs::path idx_path_;
  Lease lease_;
  std::optional<PendingFile> bin_;
  std::optional<PendingFile> sources_;
  std::optional<PendingFile> idx_;
};

// An NFS client fills a page past the size that it knows with zeros, and writes the whole page,
// over a neighbour's bytes. So the server must have the full size before any rank opens the file.
void set_size(const fs::path& path, uint64_t size) {
  File file = File::update(path, 0);
  file.resize(size);
  file.sync_and_close();
}

class RangeWriter final : public DocumentWriter {
 public:
  RangeWriter(const ExportJob& job, Amount before, StepProgress& progress)
      : job_(job),
        progress_(progress),
        ids_(partial_path(bin_of(job), job.token), before.tokens * id_bytes_of(job)),
        index_(job, partial_path(idx_of(job), job.token), before, job.world.is_leader()) {}

  void add_ids(std::string_view stored) override {
    widen(job_, stored, [&](std::string_view wide) { ids_.add(wide); });
    progress_.add(stored.size());
  }
  void end_document(uint64_t tokens) override { index_.add(tokens); }

  void close() {
    ids_.close();
    index_.close(job_.world.rank() + 1 == job_.world.size());
  }

 private:
  const ExportJob& job_;
  StepProgress& progress_;
  BufferedWriter ids_;
  IndexWriter index_;
};

void write_files(ExportJob& job, std::span<const Amount> pieces) {
  const World& world = job.world;
  std::vector<uint32_t> owners(world.size());
  std::iota(owners.begin(), owners.end(), 0);
  const std::unique_ptr<DocumentStream> stream = job.gather(owners);
  Amount before;
  for (const Amount& piece : pieces.first(world.rank())) before += piece;

  std::optional<MegatronFiles> files;
  const fs::path idx = partial_path(idx_of(job), job.token);
  const fs::path sources = partial_path(sources_of(job), job.token);
  world.on_leader([&] {
    make_folder(folder_of(idx));
    files.emplace(job);
    set_size(partial_path(bin_of(job), job.token), job.total().tokens * id_bytes_of(job));
    set_size(sources, job.total().documents * sizeof(SourceRow));
    set_size(idx, idx_size(job));
  });
  try {
    StepProgress progress(job.context, pieces[world.rank()].tokens * job.sources.id_bytes());
    Written written;
    world.together([&] {
      job.check_shared(idx);
      RangeWriter writer(job, before, progress);
      BufferedWriter rows(sources, before.documents * sizeof(SourceRow));
      Tracer tracer(job, writer, written, [&](const SourceRow& row) { rows.add_number(row); });
      stream->read(job.order.piece(world.rank(), world.size()), tracer);
      writer.close();
      rows.close();
    });
    job.count_written(written);
    world.on_leader([&] { files.value().commit(); });
  } catch (const SharedError&) {
    world.on_leader([&] { files.value().check_lease(); });
    throw;
  }
}

}  // namespace
}  // namespace megatron

std::string export_megatron(ExportJob& job) {
  using namespace megatron;
  job.world.on_leader([&] { check_prefix_is_free(job); });
  const std::vector<Amount>& pieces = job.measure(job.world.size());
  job.world.on_leader([&] {
    if (job.longest_document() <= INT32_MAX) return;
    throw Error("a document has {}, more than Megatron takes; convert with --max-length",
                format_count(job.longest_document(), "token"));
  });
  if (is_url(job.options.output)) {
    upload(job, pieces);
  } else {
    write_files(job, pieces);
  }
  return job.options.output.string() + ".bin and .idx";
}

}  // namespace tokenmill
