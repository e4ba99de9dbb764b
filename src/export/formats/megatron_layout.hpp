#pragma once

#include <functional>

#include "export/export_job.hpp"
#include "export/trace/tracer.hpp"
#include "storage/buffered_writer.hpp"

// PREFIX.bin is the ids back to back. PREFIX.idx is a header, then each sequence's length (int32),
// its start in bytes (int64), and the first sequence of each document and their count (int64).
// Here a document is one sequence.
namespace tokenmill::megatron {

inline fs::path bin_of(const ExportJob& job) { return fs::path(job.options.output).concat(".bin"); }
inline fs::path idx_of(const ExportJob& job) { return fs::path(job.options.output).concat(".idx"); }

inline fs::path sources_of(const ExportJob& job) {
  return fs::path(job.options.output).concat(".sources");
}
inline fs::path manifest_of(const ExportJob& job) {
  return fs::path(job.options.output).concat(kManifestSuffix);
}

/// Follows ExportJob::count_written.
void describe_files(const ExportJob& job);

/// As Megatron's own preprocessing chooses.
inline size_t id_bytes_of(const ExportJob& job) { return job.sources.vocab_size() < 65500 ? 2 : 4; }

uint64_t idx_size(const ExportJob& job);

/// Throws if the files of another export are there, unless they may be replaced.
void check_prefix_is_free(const ExportJob& job);

/// Gives `write` the ids as the .bin has them, from ids as the dataset stores them.
void widen(const ExportJob& job, std::string_view stored,
           const std::function<void(std::string_view)>& write);

/// Writes the entries of some consecutive documents into an .idx of the full size.
class IndexWriter {
 public:
  /// `before` is what comes before these documents. The writer of the first one adds the header.
  IndexWriter(const ExportJob& job, const fs::path& idx, Amount before, bool is_first);

  void add(uint64_t length);
  void close(bool is_last);

 private:
  size_t id_bytes_;
  Amount at_;
  BufferedWriter lengths_;
  BufferedWriter starts_;
  BufferedWriter bounds_;
};

/// The export to S3. The order has a piece for each rank. All ranks call it.
void upload(ExportJob& job, std::span<const Amount> pieces);

}  // namespace tokenmill::megatron
