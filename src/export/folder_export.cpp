#include "export/folder_export.hpp"

#include <algorithm>
#include <optional>

#include "export/packer.hpp"
#include "export/trace/tracer.hpp"
#include "pipeline/step_progress.hpp"
#include "storage/buffered_file.hpp"
#include "storage/lease.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

constexpr std::string_view kPiecePrefix = "tokens-";
constexpr std::string_view kSourcesExtension = ".sources";
// Its odd size makes it no array of ids, and its bar no metadata of nanotron's.
constexpr std::string_view kUnfinishedText =
    "This export is not finished | run the same command again\n";
static_assert(kUnfinishedText.size() % 2 == 1);

std::string_view mark_extension(const FolderFormat& format) {
  return format.unfinished_extension.empty() ? format.extension : format.unfinished_extension;
}

std::string stem_of(const FolderFormat& format, uint64_t number) {
  return fmt::format("{}{:0{}}", kPiecePrefix, number, format.digits);
}

std::string sources_of(const FolderFormat& format, uint64_t number) {
  return fmt::format(".{}{}", stem_of(format, number), kSourcesExtension);
}

bool is_mark(const FolderFormat& format, std::string_view name) {
  return name.starts_with(format.unfinished_prefix) && name.ends_with(mark_extension(format));
}

bool is_piece(const FolderFormat& format, std::string_view name) {
  if (name == kFolderManifest) return true;
  if (name.starts_with('.'))
    return name.substr(1).starts_with(kPiecePrefix) && name.ends_with(kSourcesExtension);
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
  std::ranges::sort(files);  // The manifest goes first.
  files.insert(files.end(), marks.begin(), marks.end());
  return files;
}

void write_piece(const ExportJob& job, const FolderFormat& format, uint64_t number,
                 std::span<const Amount> pieces, DocumentStream& stream, Written& written) {
  const fs::path& folder = job.options.output;
  const auto writer = format.open(folder / stem_of(format, number), pieces[number]);
  BufferedFile sources(folder / sources_of(format, number));
  Tracer tracer(job, *writer, written, [&](const SourceRow& row) { sources.add_number(row); });
  const SlotRange slots = job.order.piece(number, pieces.size());
  if (job.options.pack) {
    Packer packer(*job.options.pack, job.sources.id_bytes(), tracer);
    stream.read(slots, packer);
    packer.finish();
  } else {
    stream.read(slots, tracer);
  }
  sources.commit();
  writer->commit();
}

// Returns the files of all ranks.
std::vector<ManifestFile> write_pieces(ExportJob& job, const FolderFormat& format,
                                       const fs::path& mark, std::span<const Amount> pieces,
                                       DocumentStream& stream) {
  const World& world = job.world;
  const uint64_t first = world.share_start(pieces.size(), world.rank());
  const uint64_t last = world.share_start(pieces.size(), world.rank() + 1);
  Amount own;
  for (uint64_t number = first; number < last; ++number) own += pieces[number];
  StepProgress progress(job.context, own.tokens * job.sources.id_bytes());
  Written written;
  std::vector<uint64_t> sequences(pieces.size());
  world.together([&] {
    job.check_shared(mark);
    for (uint64_t number = first; number < last; ++number) {
      if (pieces[number].documents == 0) continue;
      const uint64_t before = written.sequences;
      write_piece(job, format, number, pieces, stream, written);
      sequences[number] = written.sequences - before;
      progress.add(pieces[number].tokens * job.sources.id_bytes());
    }
  });
  job.count_written(written);
  world.sum(sequences);
  std::vector<ManifestFile> files;
  for (uint64_t number = 0; world.is_leader() && number < pieces.size(); ++number) {
    if (sequences[number] == 0) continue;
    files.push_back({stem_of(format, number).append(format.extension), sources_of(format, number),
                     sequences[number], pieces[number].tokens});
  }
  return files;
}

void check_packing(ExportJob& job, uint64_t length) {
  job.world.on_leader([&] {
    if (job.longest_document() <= length) return;
    throw Error(
        "a document has {}, and a row {}; raise --pack, or first run tokenmill curate "
        "--max-length {} with --overlong split or drop",
        format_count(job.longest_document(), "token"), format_count(length),
        length - (job.options.appends_eos ? 1 : 0));
  });
  const auto has_fields = [](const ExportSource& source) {
    return !source.index.field_names.empty();
  };
  if (std::ranges::any_of(job.sources.all(), has_fields))
    job.tell(
        "packed rows have no kept fields; tokenmill inspect leads from a row to its documents");
  job.reserve_memory(Packer::memory_for(length, job.sources.id_bytes()));
}

}  // namespace

std::vector<std::string> column_names(const ExportJob& job,
                                      std::initializer_list<std::string_view> taken) {
  const std::vector<std::string>& fields = job.sources.field_names();
  std::vector<std::string> names = fields;
  for (size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::count(taken, names[i]) == 0) continue;
    while (std::ranges::count(fields, names[i]) > 0) names[i].insert(0, "kept_");
    job.tell(fmt::format("the kept field {} is exported as {}", fields[i], names[i]));
  }
  return names;
}

std::string export_folder(ExportJob& job, const FolderFormat& format) {
  const World& world = job.world;
  const fs::path& folder = job.options.output;
  world.on_leader([&] {
    if (path_exists(folder)) replaceable_files(job.options, format);
  });
  const uint64_t count = std::clamp<uint64_t>(
      divide_up(job.order.expected_bytes(), job.options.file_size), 1, format.max_files);
  const std::vector<Amount>& pieces = job.measure(count);
  job.reserve_memory(count * kKiB);  // For the manifest.
  if (job.options.pack) check_packing(job, *job.options.pack);
  if (format.prepare) format.prepare(pieces);
  std::vector<uint32_t> owners;
  for (uint32_t rank = 0; rank < world.size(); ++rank)
    owners.resize(world.share_start(count, rank + 1), rank);
  const std::unique_ptr<DocumentStream> stream = job.gather(owners);

  const fs::path mark = folder / fmt::format("{}{}{}", format.unfinished_prefix,
                                             format_hash(job.token), mark_extension(format));
  std::optional<Lease> lease;
  world.on_leader([&] {
    make_folder(folder);
    lease.emplace(Layout(folder).lock(), folder);
    const std::vector<fs::path> earlier = replaceable_files(job.options, format);
    write_file(mark, kUnfinishedText);
    if (is_url(folder)) abort_uploads(folder / kPiecePrefix);
    for (const fs::path& path : earlier) remove_file(path);
  });
  std::vector<ManifestFile> files;
  try {
    files = write_pieces(job, format, mark, pieces, *stream);
  } catch (const SharedError&) {
    world.on_leader([&] { lease.value().check_afresh(); });
    throw;
  }
  world.on_leader([&] {
    lease.value().check_afresh();
    write_manifest(job, folder / kFolderManifest, files);
    remove_file(mark);
    sync_folder(folder);
  });
  return folder;
}

}  // namespace tokenmill
