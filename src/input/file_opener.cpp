#include "input/file_opener.hpp"

#include "core/utf8.hpp"
#include "input/parquet/arrow_library.hpp"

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

void FileOpener::unpack(const std::string& path, std::string_view compression) {
  Window& window = context_.window;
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
  const std::string_view head = window.head(8);
  const std::string_view marked = encoding_by_mark(head);
  const bool has_own = !marked.empty() || format_by_signature(head) != nullptr;
  const std::string encoding(has_own ? marked : context_.options.encoding);
  context_.maker.use_table(!has_own);
  if (encoding.empty() || encoding == "UTF-8" || context_.maker.uses_table()) return;
  window.add_filter([&](Lookahead& encoded) { return transcode(encoding, encoded); });
}

FileOpener::Opened FileOpener::open(uint64_t input, bool wants_warning) {
  Window& window = context_.window;
  const ReadOptions& options = context_.options;
  const std::string path(inputs_.path(input));
  if (last_reader_ != nullptr) last_reader_->close();
  context_.log.close();
  window.open(input);
  if (context_.memory.for_file() > resident_arrow_memory() + 4 * kMiB) trim_heap();
  context_.memory.leave_file();
  context_.memory.take_for_file(resident_arrow_memory(), "reading Parquet");

  Opened opened;
  InputShape& shape = opened.shape;
  shape.weight = window.size();
  const std::string_view compression = compression_of(window.head(kHeadBytes));
  unpack(path, compression);
  const FileHead file(path, window.head(kHeadBytes), compression);
  if (inputs_.entries()[input].is_from_folder) shape.ignored = reason_to_ignore(file, options);
  if (shape.ignored != Ignored::no) return opened;
  if (const auto cause = failed_download(file, options)) {
    window.mark_damaged(*cause);
    shape.is_sequential = shape.weight > 0;
    return opened;
  }

  const InputFormat& format = detect_format(file, options);
  shape.format = index_of(format);
  shape.is_sequential = window.is_filtered();
  std::unique_ptr<FormatReader>& reader = readers_.at(shape.format);
  if (!reader) reader = format.make_reader(context_);
  if (wants_warning) opened.warning = reader->warning(file);
  last_reader_ = reader.get();
  if (reader->start(file, shape)) opened.reader = last_reader_;
  if (shape.weight == 0) shape.is_sequential = false;
  return opened;
}

void FileOpener::throw_damaged(std::string_view cause) const {
  throw Error(
      "{} is damaged: {}; fetch it again and run the same command, or keep what can be read with "
      "--damaged-files salvage",
      inputs_.path(context_.window.input()), cause);
}

}  // namespace tokenmill
