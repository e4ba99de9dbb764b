#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/utf8.hpp"
#include "input/extra_fields.hpp"
#include "input/formats/detection.hpp"
#include "input/text_maker.hpp"

namespace tokenmill {

/// What the readers of all formats share.
struct ReadContext {
  ReadContext(const InputList& files, ReadOptions given, uint64_t share, uint64_t max_kept,
              TaskContext* polled)
      : inputs(files),
        task(polled),
        options(std::move(given)),
        memory(share),
        window(inputs, log, max_kept, task) {}

  /// A trainer reads images only from a local file, and from where that has them as they are.
  [[nodiscard]] bool gives_spans() const {
    return options.gives_spans && !window.has_filters() && !inputs.is_remote(window.input());
  }

  /// Only a long pass fetches ahead. The others read a few records and stop.
  [[nodiscard]] bool reads_ahead() const {
    return task != nullptr && inputs.is_remote(window.input());
  }

  /// Gives the records of the next file their `_path`.
  void set_file_name(std::string_view name) {
    std::string text = repaired_utf8(name);
    if (auto filled = with_file_name(given_pattern, text)) options.text = std::move(*filled);
    extra.set_file_name(std::move(text));
  }

  /// For a record that is the window's bytes from `start` to `end`.
  void note_span(uint64_t start, uint64_t end, Record& record) const {
    if (!gives_spans()) return;
    record.spans.assign({{window.view(start, end), {start, end - start}}});
  }

  const InputList& inputs;
  TaskContext* task;
  ReadOptions options;
  ReadMemory memory;
  ReadHashLog log;
  Window window;
  TextMaker maker{window, options, memory};
  ExtraFields extra{options, maker};
  /// In `options.text`, {_path} is replaced by the open file's name.
  TextPattern given_pattern = options.text;
};

/// Reads the records of one file format, from the file that the context's window has open. One
/// reader serves all files of its format in turn. If it meets damage, it marks the window as
/// damaged and gives no more records. It never catches an IoError.
class FormatReader {
 public:
  FormatReader() = default;
  FormatReader(const FormatReader&) = delete;
  FormatReader& operator=(const FormatReader&) = delete;
  virtual ~FormatReader() = default;

  /// A warning if the options seem not to fit the file. Called before `start`.
  [[nodiscard]] virtual std::optional<std::string> warning(const FileHead& /*file*/) const {
    return {};
  }

  /// Begins a file: reads its header or footer, and updates `shape` unless the file can be entered
  /// at any byte. False if damage leaves nothing to read. Throws if the options do not fit.
  virtual bool start(const FileHead& /*file*/, InputShape& /*shape*/) { return true; }

  /// Turns to the records that start at or after offset `begin` and before `end`.
  virtual void open(uint64_t begin, uint64_t end) = 0;

  /// Fills in a blank record. False when none is left.
  virtual bool next(Record& record) = 0;

  /// Whether it has the next two, with which another rank's reader goes on after the last record.
  [[nodiscard]] virtual bool has_bookmarks() const { return false; }
  /// Saves the window too. False if that cannot be done now.
  virtual bool save(Bookmark& /*mark*/) const { return false; }
  /// Follows an `open` whose range begins after that record.
  virtual void restore(Bookmark& /*mark*/) {}

  /// Frees the memory of the last record, which was large.
  virtual void shrink() = 0;

  /// Frees what `start` took.
  virtual void close() {}
};

/// For InputFormat::make_reader.
template <class Reader, auto... kArguments>
std::unique_ptr<FormatReader> make_format_reader(ReadContext& context) {
  return std::make_unique<Reader>(context, kArguments...);
}

}  // namespace tokenmill
