#include "export/folder_export.hpp"

#include <algorithm>
#include <optional>

#include "pipeline/step_progress.hpp"
#include "storage/lease.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

constexpr std::string_view kPiecePrefix = "tokens-";
// Its odd size makes it no array of ids.
constexpr std::string_view kUnfinishedText =
    "This export is not finished. Run the same command again.\n";
static_assert(kUnfinishedText.size() % 2 == 1);

bool is_mark(const FolderFormat& format, std::string_view name) {
  return name.starts_with(format.unfinished_prefix) && name.ends_with(format.extension);
}

bool is_piece(const FolderFormat& format, std::string_view name) {
  const size_t stem = kPiecePrefix.size() + format.digits;
  if (!name.starts_with(kPiecePrefix) || name.size() < stem) return false;
  return parse_count(name.substr(kPiecePrefix.size(), format.digits)) &&
         (name.substr(stem) == format.extension ||
          std::ranges::count(format.companions, name.substr(stem)) > 0);
}

// The files of earlier exports, with their marks last.
std::vector<fs::path> replaceable_files(const ExportOptions& options, const FolderFormat& format) {
  std::vector<fs::path> files;
  std::vector<fs::path> marks;
  bool has_pieces = false;
  for_each_name(options.output, [&](const fs::path& path) {
    const std::string& name = path.native();
    const std::optional<std::string_view> target = target_of_partial(name);
    if (target ? is_piece(format, *target) || is_mark(format, *target) : is_piece(format, name)) {
      has_pieces = has_pieces || !target;
      files.push_back(options.output / name);
    } else if (is_mark(format, name)) {
      marks.push_back(options.output / name);
    } else if (name.ends_with(format.extension)) {
      throw Error("{} would be read as a part of the export; give another --output",
                  (options.output / name).string());
    }
  });
  if (has_pieces && marks.empty() && !options.overwrite) {
    throw Error("{} holds an export; give another --output, or --overwrite to replace it",
                options.output.string());
  }
  files.insert(files.end(), marks.begin(), marks.end());
  return files;
}

void write_own_pieces(const ExportJob& job, const FolderFormat& format, const fs::path& mark,
                      std::span<const Amount> pieces, DocumentStream& stream) {
  const World& world = job.world;
  const uint64_t first = world.share_start(pieces.size(), world.rank());
  const uint64_t last = world.share_start(pieces.size(), world.rank() + 1);
  Amount own;
  for (uint64_t number = first; number < last; ++number) own += pieces[number];
  StepProgress progress(job.context, own.tokens * job.sources.id_bytes());
  world.together([&] {
    job.check_shared(mark);
    for (uint64_t number = first; number < last; ++number) {
      if (pieces[number].documents == 0) continue;
      const auto writer = format.open(
          job.options.output / fmt::format("{}{:0{}}", kPiecePrefix, number, format.digits),
          pieces[number]);
      stream.read(job.order.piece(number, pieces.size()), *writer);
      writer->commit();
      progress.add(pieces[number].tokens * job.sources.id_bytes());
    }
  });
}

}  // namespace

std::string export_folder(ExportJob& job, const FolderFormat& format) {
  const World& world = job.world;
  const fs::path& folder = job.options.output;
  world.on_leader([&] {
    if (path_exists(folder)) replaceable_files(job.options, format);
  });
  const uint64_t count = std::clamp<uint64_t>(
      divide_up(job.order.expected_bytes(), job.options.file_size), 1, format.max_files);
  const std::vector<Amount>& pieces = job.measure(count);
  if (format.prepare) format.prepare(pieces);
  std::vector<uint32_t> owners;
  for (uint32_t rank = 0; rank < world.size(); ++rank)
    owners.resize(world.share_start(count, rank + 1), rank);
  const std::unique_ptr<DocumentStream> stream = job.gather(owners);

  const fs::path mark = folder / fmt::format("{}{}{}", format.unfinished_prefix,
                                             format_hash(job.token), format.extension);
  std::optional<Lease> lease;
  world.on_leader([&] {
    make_folder(folder);
    lease.emplace(Layout(folder).lock(), folder);
    const std::vector<fs::path> earlier = replaceable_files(job.options, format);
    write_file(mark, kUnfinishedText);
    if (is_url(folder)) abort_uploads(folder / kPiecePrefix);
    for (const fs::path& path : earlier) remove_file(path);
  });
  try {
    write_own_pieces(job, format, mark, pieces, *stream);
  } catch (const SharedError&) {
    world.on_leader([&] { lease.value().check_afresh(); });
    throw;
  }
  world.on_leader([&] {
    lease.value().check_afresh();
    remove_file(mark);
    sync_folder(folder);
  });
  return folder;
}

}  // namespace tokenmill
