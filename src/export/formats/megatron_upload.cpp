// On S3 the .bin is one multipart upload, whose parts the ranks send. The leader makes the .idx in
// the scratch folder.

#include <deque>
#include <future>

#include "export/formats/megatron_layout.hpp"
#include "export/trace/row_spool.hpp"
#include "storage/buffered_file.hpp"
#include "storage/lease.hpp"
#include "storage/pending_file.hpp"
#include "storage/remote/upload.hpp"
#include "storage/scratch.hpp"
#include "storage/storage.hpp"

namespace tokenmill::megatron {
namespace {

/// What one rank sends: the pieces of some ranks, from its own on.
struct Share {
  uint64_t last_piece = 0;
  uint64_t bytes = 0;
  uint64_t first_part = 1;
  uint64_t parts = 0;
  uint64_t part_size = 0;
};

// A rank whose piece is too small for a part takes the next pieces too, and their ranks send none.
// Sets the owner of each piece, and returns this rank's share.
Share share_pieces(const ExportJob& job, std::span<const Amount> pieces,
                   std::vector<uint32_t>& owners) {
  const uint64_t total = job.total().tokens * id_bytes_of(job);
  const uint64_t part_size = std::max(16 * kMiB, divide_up(total, MultipartUpload::kMaxParts));
  Share own;
  for (Share share; share.last_piece < pieces.size();) {
    const uint64_t first = share.last_piece;
    share = {first, 0, share.first_part + share.parts, 0, part_size};
    while (share.last_piece < pieces.size() &&
           share.bytes < std::max(MultipartUpload::kMinPartSize, total / 9000)) {
      share.bytes += pieces[share.last_piece++].tokens * id_bytes_of(job);
    }
    share.parts = share.bytes == 0 ? 0 : std::max<uint64_t>(1, share.bytes / part_size);
    owners.resize(share.last_piece, narrow<uint32_t>(first));
    if (first == job.world.rank()) own = share;
  }
  return own;
}

/// Cuts a stream of bytes into the parts of a share, and sends each while the next ones fill.
class PartSender {
 public:
  PartSender(const MultipartUpload& upload, const Share& share) : upload_(upload), share_(share) {}

  // The last part takes the rest, so that none is too small.
  void add(std::string_view bytes) {
    while (!bytes.empty()) {
      if (!part_) part_ = std::make_unique<PendingFile>(new_scratch_path());
      const bool is_last = sent_ + 1 == share_.parts;
      const uint64_t size = is_last ? share_.bytes - sent_ * share_.part_size : share_.part_size;
      const std::string_view taken = bytes.substr(0, size - filled_);
      part_->append(taken);
      bytes.remove_prefix(taken.size());
      if ((filled_ += taken.size()) == size) send();
    }
  }

  /// The entries of all parts.
  std::string finish() && {
    while (!sending_.empty()) wait_for_oldest();
    return std::move(entries_);
  }

 private:
  void send() {
    if (sending_.size() == MultipartUpload::kPartsAtOnce) wait_for_oldest();
    sending_.push_back(std::async(
        std::launch::async, [this, part = std::move(part_), number = share_.first_part + sent_++,
                             size = std::exchange(filled_, 0)] {
          return upload_.send_part(number, File::open(part->file().path()), {0, size});
        }));
  }

  void wait_for_oldest() {
    entries_ += sending_.front().get();
    sending_.pop_front();
  }

  const MultipartUpload& upload_;
  Share share_;
  std::unique_ptr<PendingFile> part_;  // It is never committed, and so removes its file.
  uint64_t filled_ = 0;
  uint64_t sent_ = 0;
  std::string entries_;
  std::deque<std::future<std::string>> sending_;
};

class ShareWriter final : public DocumentWriter {
 public:
  ShareWriter(const ExportJob& job, PartSender& sender) : job_(job), sender_(sender) {}

  void add_ids(std::string_view stored) override {
    widen(job_, stored, [&](std::string_view ids) { sender_.add(ids); });
  }

 private:
  const ExportJob& job_;
  PartSender& sender_;
};

}  // namespace

void upload(ExportJob& job, std::span<const Amount> pieces) {
  const World& world = job.world;
  std::vector<uint32_t> owners;
  const Share share = share_pieces(job, pieces, owners);
  const std::unique_ptr<DocumentStream> stream = job.gather(owners);

  const std::string note = make_note();
  std::optional<Lease> lease;
  std::string id;
  world.on_leader([&] {
    lease.emplace(fs::path(idx_of(job)).concat(".lock"), job.options.output);
    check_prefix_is_free(job);  // Another export may have finished meanwhile.
    for (const fs::path& path : {bin_of(job), idx_of(job)}) abort_uploads(path);
    id = MultipartUpload::begin(bin_of(job), note);
  });
  world.broadcast(id);

  const MultipartUpload upload(bin_of(job), id);
  std::string entries;
  RowSpool rows;
  Written written;
  world.together([&] {
    if (share.parts == 0) return;
    PartSender sender(upload, share);
    ShareWriter writer(job, sender);
    Tracer tracer(job, writer, written, [&](const SourceRow& row) { rows.add(row); });
    stream->read({job.order.piece(world.rank(), world.size()).first,
                  job.order.piece(share.last_piece - 1, world.size()).last},
                 tracer);
    entries = std::move(sender).finish();
  });
  const std::vector<char> all = world.gather(std::vector(entries.begin(), entries.end()));

  std::optional<PendingFile> idx;
  std::optional<IndexWriter> index;
  std::optional<BufferedFile> sources;
  job.count_written(written);
  world.on_leader([&] {
    index.emplace(job, idx.emplace(idx_of(job)).file().path(), Amount(), true);
    sources.emplace(sources_of(job));
  });
  rows.gather(world, [&](const SourceRow& row) {
    index->add(row.tokens);
    sources->add_number(row);
  });

  // The old index goes first and the new one comes last, so no index ever meets the wrong ids.
  world.on_leader([&] {
    index->close(true);
    lease->check_afresh();
    write_file(partial_path(idx_of(job), job.token), "This export is unfinished.\n");
    remove_file(idx_of(job));
    remove_file(manifest_of(job));
    upload.complete({all.data(), all.size()}, note, false);
    lease->check_afresh();
    sources->commit();
    describe_files(job);
    idx->commit();
    for (const fs::path& mark : partials_of(idx_of(job))) remove_file(mark);
  });
}

}  // namespace tokenmill::megatron
