// A folder of HDF5 files, each with one flat array of ids. Cerebras's reader opens every *.h5 in a
// folder, so until all are there the folder also holds one that is no HDF5 file.

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/numbers.hpp"
#include "dataset/flat_file.hpp"
#include "export/export_job.hpp"
#include "storage/lease.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

// That reader keeps all files open, and gives zeros for one that it cannot open.
constexpr uint64_t kMaxFlatFiles = 256;
constexpr std::string_view kFlatPrefix = "tokens-";
constexpr std::string_view kUnfinishedPrefix = "unfinished-";

fs::path unfinished_mark(const ExportJob& job) {
  return job.options.output / fmt::format("{}{}.h5", kUnfinishedPrefix, format_hash(job.token));
}

bool is_flat_file(const std::string& name) {
  return name.size() == std::string_view("tokens-000.h5").size() && name.starts_with(kFlatPrefix) &&
         parse_count(name.substr(kFlatPrefix.size(), 3));
}

// The files of earlier exports, with their marks last.
std::vector<fs::path> replaceable_files(const ExportOptions& options) {
  std::vector<fs::path> files;
  std::vector<fs::path> partials;
  bool is_unfinished = false;
  for_each_name(options.output, [&](const fs::path& name) {
    const auto target = target_of_partial(name.native());
    if (target && (is_flat_file(std::string(*target)) || target->starts_with(kUnfinishedPrefix))) {
      partials.push_back(options.output / name);
    }
    if (name.extension() != ".h5") return;
    const bool is_mark = name.string().starts_with(kUnfinishedPrefix);
    if (!is_mark && !is_flat_file(name.string())) {
      throw Error("{} would be read as a part of the export; give another --output",
                  (options.output / name).string());
    }
    is_unfinished = is_unfinished || is_mark;
    files.push_back(options.output / name);
  });
  if (!files.empty() && !is_unfinished && !options.overwrite) {
    throw Error("{} holds an export; give another --output, or --overwrite to replace it",
                options.output.string());
  }
  std::sort(files.begin(), files.end());
  files.insert(files.begin(), partials.begin(), partials.end());
  return files;
}

uint64_t write_flat_file(const ExportJob& job, TokenStream& stream, uint64_t number,
                         uint64_t files) {
  const SlotRange slots = job.piece(number, files);
  uint64_t tokens = 0;
  stream.read(slots, [&](uint64_t length) { tokens += length; });
  if (tokens == 0) return 0;
  const fs::path path = job.options.output / fmt::format("{}{:03}.h5", kFlatPrefix, number);
  PendingFile pending(path);
  File& file = pending.file();
  uint64_t at = lay_out_flat_file(file.path(), id_bytes_for(job.index.vocab_size), tokens);
  const auto append = [&](std::string_view ids) {
    file.write_at(at, ids);
    at += ids.size();
  };
  stream.read(
      slots, [](uint64_t /*length*/) {}, append);
  pending.commit();
  return tokens;
}

// From the dataset alone, so that any number of ranks gives the same files.
uint64_t count_flat_files(const ExportJob& job) {
  const uint64_t chosen = job.selection.value().documents();
  const uint64_t bytes = job.index.tokens() * id_bytes_for(job.index.vocab_size);
  const uint64_t files = divide_up(bytes / job.index.documents() * chosen, job.options.file_size);
  return std::clamp<uint64_t>(files, 1, kMaxFlatFiles);
}

}  // namespace

ExportResult export_cerebras(const ExportJob& job) {
  const World& world = job.world;
  const fs::path& folder = job.options.output;
  world.on_leader([&] {
    if (path_exists(folder)) replaceable_files(job.options);
  });
  job.check_shards();

  std::optional<Lease> lease;
  world.on_leader([&] {
    make_folder(folder);
    lease.emplace(Layout(folder).lock(), folder);
    const std::vector<fs::path> earlier = replaceable_files(job.options);
    write_file(unfinished_mark(job), "This export is unfinished. Run the same command again.\n");
    if (is_url(folder)) abort_uploads(folder / kFlatPrefix);
    for (const fs::path& path : earlier) remove_file(path);
  });

  uint64_t tokens = 0;
  try {
    world.together([&] {
      job.check_shared(unfinished_mark(job));
      TokenStream stream(job.layout, job.index, job.selection.value(), job.memory);
      const uint64_t files = count_flat_files(job);
      for (uint64_t number = world.rank(); number < files; number += world.size()) {
        tokens += write_flat_file(job, stream, number, files);
      }
    });
  } catch (const SharedError&) {
    world.on_leader([&] { lease.value().check_afresh(); });
    throw;
  }
  tokens = world.sum(tokens);
  world.on_leader([&] {
    lease.value().check_afresh();
    remove_file(unfinished_mark(job));
    sync_folder(folder);
  });
  return {job.selection.value().documents(), tokens, folder.string()};
}

}  // namespace tokenmill
