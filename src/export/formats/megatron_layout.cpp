#include "export/formats/megatron_layout.hpp"

#include <cstring>

#include "core/token_sink.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill::megatron {
namespace {

constexpr uint64_t kHeaderBytes = 34;

uint64_t documents_of(const ExportJob& job) { return job.total().documents; }

}  // namespace

uint64_t idx_size(const ExportJob& job) { return kHeaderBytes + 20 * documents_of(job) + 8; }

void describe_files(const ExportJob& job) {
  write_manifest(job, manifest_of(job),
                 std::array{ManifestFile{bin_of(job).filename(), sources_of(job).filename(),
                                         documents_of(job), job.total().tokens}});
}

// A .bin with no .idx is an unfinished export if a partial .idx lies beside it.
void check_prefix_is_free(const ExportJob& job) {
  const bool has_idx = path_exists(idx_of(job));
  const bool is_taken = has_idx || (path_exists(bin_of(job)) && partials_of(idx_of(job)).empty());
  if (!is_taken || job.options.overwrite) return;
  throw Error("{} exists; give another --output, or --overwrite to replace it",
              (has_idx ? idx_of(job) : bin_of(job)).string());
}

void widen(const ExportJob& job, std::string_view stored,
           const std::function<void(std::string_view)>& write) {
  if (id_bytes_of(job) == job.sources.id_bytes()) return write(stored);
  std::string wide(2 * stored.size(), '\0');
  for (size_t at = 0; at < stored.size(); at += 2) std::memcpy(&wide[2 * at], &stored[at], 2);
  write(wide);
}

IndexWriter::IndexWriter(const ExportJob& job, const fs::path& idx, Amount before, bool is_first)
    : id_bytes_(id_bytes_of(job)),
      at_(before),
      lengths_(idx, is_first ? 0 : kHeaderBytes + 4 * before.documents),
      starts_(idx, kHeaderBytes + 4 * documents_of(job) + 8 * before.documents),
      bounds_(idx, kHeaderBytes + 12 * documents_of(job) + 8 * before.documents) {
  if (!is_first) return;
  constexpr uint8_t kInt32 = 4;
  constexpr uint8_t kUint16 = 8;
  lengths_.add({"MMIDIDX\0\0", 9});
  lengths_.add_number(uint64_t{1});
  lengths_.add_number(id_bytes_ == 2 ? kUint16 : kInt32);
  lengths_.add_number(documents_of(job));
  lengths_.add_number(documents_of(job) + 1);
}

void IndexWriter::add(uint64_t length) {
  lengths_.add_number(narrow<int32_t>(length));
  starts_.add_number(at_.tokens * id_bytes_);
  bounds_.add_number(at_.documents++);
  at_.tokens += length;
}

void IndexWriter::close(bool is_last) {
  if (is_last) bounds_.add_number(at_.documents);
  for (BufferedWriter* writer : {&lengths_, &starts_, &bounds_}) writer->close();
}

}  // namespace tokenmill::megatron
