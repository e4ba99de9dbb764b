#include "input/probe.hpp"

#include <algorithm>

#include "input/file_opener.hpp"
#include "input/record_reader.hpp"

namespace tokenmill {
namespace {

// From how its start unpacks. A small file is not worth the time.
uint64_t estimate_content(Window& window, uint64_t file_size) {
  if (window.size() != UINT64_MAX) return std::max<uint64_t>(window.size(), 1);
  if (file_size < 256 * kKiB) return std::max(window.end(), 3 * file_size);
  if (!window.reach(Window::kKeepNothing, 4 * kMiB)) return std::max<uint64_t>(window.size(), 1);
  const double ratio =
      static_cast<double>(window.end()) / static_cast<double>(window.file_bytes_used());
  return std::max(window.end(),
                  static_cast<uint64_t>(std::min(ratio, 50.0) * static_cast<double>(file_size)));
}

bool has_unchecked_fields(const InputShape& shape) {
  return shape.weight > 0 && kInputFormats.at(shape.format)->is_schemaless;
}

}  // namespace

std::optional<std::string> probe_inputs(InputList& inputs, uint64_t first, uint64_t last,
                                        const ReadOptions& options, uint64_t memory) {
  FileOpener opener(inputs, options, memory);
  Window& window = opener.context().window;
  std::optional<std::string> warning;
  for (uint64_t input = first; input < last; ++input) {
    FileOpener::Opened opened = opener.open(input, !warning);
    if (window.is_filtered() && opened.shape.is_sequential) {
      opened.shape.weight = estimate_content(window, inputs.stamp(input).size);
    }
    if (window.damage() && !options.salvage && !opened.shape.is_ignored) {
      opener.throw_damaged(*window.damage());
    }
    inputs.set_shape(input, opened.shape);
    if (!warning) warning = std::move(opened.warning);
    opener.context().log.take();
  }
  return warning;
}

std::optional<std::string> note_on_ignored(const InputList& inputs) {
  const auto is_ignored = [](const InputList::Entry& entry) { return entry.shape.is_ignored; };
  const auto entries = inputs.entries();
  const auto count =
      static_cast<uint64_t>(std::count_if(entries.begin(), entries.end(), is_ignored));
  if (count == 0) return {};
  const auto first = std::find_if(entries.begin(), entries.end(), is_ignored) - entries.begin();
  std::string note = fmt::format(
      "ignoring {} of unknown kinds, such as {}; to read them, name them or give --format text",
      format_count(count, "file"), inputs.path(static_cast<uint64_t>(first)));
  if (count == inputs.size()) throw Error("there are no documents after {}", note);
  return note;
}

void check_field(const InputList& inputs, const ReadOptions& options, uint64_t memory) {
  constexpr int kRecordsTried = 1000;
  RecordReader reader(inputs, options, memory);
  std::optional<std::string> complaint;
  int tried = 0;
  for (uint64_t input = 0; input < inputs.size() && tried < kRecordsTried; ++input) {
    if (!has_unchecked_fields(inputs.shape(input))) continue;
    reader.open({{input, 0}, inputs.end_of(input)});
    for (const Record* record = nullptr;
         tried < kRecordsTried && (record = reader.next()) != nullptr; ++tried) {
      if (!record->drop || !is_bad_record(*record->drop)) return;
      if (!complaint &&
          (record->drop == Drop("missing_field") || record->drop == Drop("not_a_string"))) {
        complaint = inputs.describe(record->position) + ": " + record->problem;
      }
    }
  }
  if (complaint) throw Error("{}", *complaint);
}

}  // namespace tokenmill
