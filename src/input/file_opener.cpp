#include "input/file_opener.hpp"

#include "core/member_path.hpp"
#include "core/utf8.hpp"
#include "input/bookkeeping.hpp"
#include "input/bytes/zero_guard.hpp"
#include "input/plugins.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kHeadBytes = 4 * kKiB;

// The window's pages cost nothing until they are used, but a cluster may limit address space too.
uint64_t max_kept(const InputList& inputs, uint64_t memory) {
  uint64_t largest = 0;
  for (const auto& entry : inputs.entries()) {
    largest = std::max(largest, entry.shape.is_sequential ? memory : entry.stamp.size);
  }
  return std::min(memory, largest);
}

}  // namespace

FileOpener::FileOpener(const InputList& inputs, const ReadOptions& options, uint64_t memory,
                       TaskContext* task)
    : inputs_(inputs), context_(inputs, options, memory, max_kept(inputs, memory), task) {}

FileOpener::FileOpener(const ReadContext& outer)
    : inputs_(outer.inputs),
      context_(inputs_, outer.options, outer.memory.share(), outer.memory.share(), nullptr) {
  context_.given_pattern = outer.given_pattern;
}

std::string_view FileOpener::unpack(const std::string& path) {
  Window& window = context_.window;
  const std::string_view compression = compression_of(window.head(kHeadBytes));
  // A later frame may ask for more, while part of a large record is held.
  const auto claim = [&memory = context_.memory, &window, path, compression,
                      before = context_.memory.for_file()](uint64_t bytes) {
    if (before + bytes <= memory.for_file()) return;
    const uint64_t held = 2 * saturating_sub(window.held(), Window::kOrdinaryRecord);
    memory.take_for_file(
        before + bytes,
        fmt::format("{}: its {} window of {}", path, compression, format_size(bytes)), held);
  };
  if (!compression.empty()) {
    window.add_filter([&](Lookahead& packed) { return decompress(compression, packed, claim); });
  }
  const std::string_view head = window.head(kHeadBytes);
  const std::string_view marked = encoding_by_mark(head);
  const bool has_own = !marked.empty() || format_by_signature(head) != nullptr;
  const std::string encoding(has_own ? marked : context_.options.encoding);
  context_.maker.use_table(!has_own);
  if (encoding.empty() || encoding == "UTF-8" || context_.maker.uses_table()) return compression;
  window.add_filter([&](Lookahead& encoded) { return transcode(encoding, encoded); });
  return compression;
}

void FileOpener::close() {
  if (last_reader_ != nullptr) std::exchange(last_reader_, nullptr)->close();
}

void FileOpener::take_memory(uint64_t held) {
  const uint64_t needed = resident_plugin_memory() + held;
  if (context_.memory.for_file() > needed + 4 * kMiB) trim_heap();
  context_.memory.leave_file();
  context_.memory.take_for_file(needed, "reading Parquet, Arrow or archives");
}

void FileOpener::start_reader(const FileHead& file, bool wants_warning, Opened& opened) {
  Window& window = context_.window;
  InputShape& shape = opened.shape;
  if (const auto cause = failed_download(file, context_.options)) {
    window.mark_damaged(*cause);
    shape.is_sequential = shape.weight > 0;
    return;
  }
  const InputFormat& format = detect_format(file, context_.options);
  shape.format = index_of(format);
  shape.is_sequential = window.is_filtered();
  std::unique_ptr<FormatReader>& reader = readers_.at(shape.format);
  if (!reader) reader = format.make_reader(context_);
  if (wants_warning) opened.warning = reader->warning(file);
  last_reader_ = reader.get();
  if (reader->start(file, shape)) opened.reader = last_reader_;
  if (shape.weight == 0) shape.is_sequential = false;
  shape.has_bookmarks = shape.is_sequential && window.is_gzip_file() && reader->has_bookmarks();
}

FileOpener::Opened FileOpener::open(uint64_t input, bool wants_warning) {
  Window& window = context_.window;
  const std::string path(inputs_.path(input));
  close();
  context_.log.close();
  window.open(input);
  take_memory(0);
  context_.set_file_name(inputs_.name(input));

  Opened opened;
  opened.shape.weight = window.size();
  const std::string_view compression = unpack(path);
  const FileHead file(path, window.head(kHeadBytes), compression);
  const bool is_probed = inputs_.shape(input).weight > 0;
  if (inputs_.entries()[input].is_from_folder && !is_probed) {
    const ReadOptions& options = context_.options;
    opened.shape.ignored =
        reason_to_ignore(file, options, options.selection.includes(inputs_.name(input)));
  }
  if (opened.shape.ignored == Ignored::no) start_reader(file, wants_warning, opened);
  return opened;
}

FileOpener::Opened FileOpener::open_member(const Member& member, ByteSource source) {
  const auto guarded = [&](ByteSource bytes) -> ByteSource {
    return [bytes = std::move(bytes), path = member.path,
            guard = ZeroGuard()](std::span<char> buffer) mutable {
      const size_t count = bytes(buffer);
      guard.check({buffer.data(), count}, path);
      return count;
    };
  };
  Window& window = context_.window;
  close();
  window.open_member(member.input, member.path, guarded(std::move(source)));
  take_memory(member.memory_held);
  context_.set_file_name(
      inputs_.entries()[member.input].is_from_folder
          ? fmt::format("{}{}{}", inputs_.name(member.input), kBeforeMember, member.name)
          : std::string(member.name));
  const std::string_view compression = unpack(member.path);
  if (!compression.empty()) {
    window.add_filter([&](Lookahead& unpacked) {
      return guarded([&unpacked](auto out) { return unpacked.read(out); });
    });
  }

  Opened opened;
  opened.shape.weight = 1;
  Ignored& ignored = opened.shape.ignored;
  const FileHead file(member.path, window.head(kHeadBytes), compression);
  const InputFormat* const binary = file.binary;
  ignored = reason_to_ignore(file, context_.options, member.is_included);
  if (binary != nullptr && binary->is_archive) ignored = Ignored::binary;
  if (is_bookkeeping_member(member.name)) ignored = Ignored::bookkeeping;
  if (ignored != Ignored::no) return opened;
  if (binary != nullptr && binary->needs_random_access) {
    throw Error(
        "{} is {}, which cannot be read from inside an archive; unpack it, or leave it out with "
        "--exclude",
        member.path, binary->title);
  }
  // A table's warning is of rows that are left out, and no rank could give it just once.
  const bool is_table = file.named == &kCsvFormat || file.named == &kTsvFormat;
  start_reader(file, is_table, opened);
  if (opened.warning && opened.warning->find("skipped") != std::string::npos) {
    throw Error("{}; or unpack the archive", opened.warning->substr(opened.warning->find(' ') + 1));
  }
  return opened;
}

void FileOpener::throw_damaged(std::string_view cause) const {
  throw Error(
      "{} is damaged: {}; fetch it again and run the same command, or keep what can be read with "
      "--damaged-files salvage",
      inputs_.path(context_.window.input()), cause);
}

}  // namespace tokenmill
