#include "input/input_notes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <tuple>

#include "core/extension_sizes.hpp"
#include "core/hash.hpp"
#include "core/utf8.hpp"
#include "input/formats/detection.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

using Note = std::optional<std::string>;

bool is_read(const InputList& inputs, uint64_t input) {
  return inputs.shape(input).ignored == Ignored::no;
}

// --format text applies to every file, so it is advised only where no file holds records.
std::string advice_for_ignored(const InputList& inputs, const ReadOptions& options,
                               uint64_t example) {
  const Ignored kind = inputs.shape(example).ignored;
  if (kind != Ignored::unknown_text) return "";
  const bool has_records =
      !options.keys.empty() || std::ranges::any_of(inputs.entries(), [](const auto& entry) {
        return kInputFormats.at(entry.shape.format) != &kTextFormat;
      });
  return has_records ? "; to read them, name them or match them with --include"
                     : "; to read them, name them, match them with --include or give --format text";
}

Note note_on_ignored(const InputList& inputs, const ReadOptions& options) {
  uint64_t count = 0;
  uint64_t example = 0;
  uint64_t bytes_read = 0;
  uint64_t bytes_missed = 0;
  const auto weight = [&](uint64_t input) {
    return std::pair(inputs.shape(input).ignored != Ignored::bookkeeping, inputs.stamp(input).size);
  };
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    const Ignored kind = inputs.shape(input).ignored;
    // The binary files beside conversations are their images and videos.
    const bool may_be_data =
        kind == Ignored::unknown_text || (kind == Ignored::binary && options.keys.empty());
    if (may_be_data) bytes_missed += inputs.stamp(input).size;
    if (kind == Ignored::no) {
      bytes_read += inputs.stamp(input).size;
    } else if (count++ == 0 || weight(input) > weight(example)) {
      example = input;
    }
  }
  if (count == 0) return {};
  std::string note =
      inputs.shape(example).ignored == Ignored::bookkeeping
          ? fmt::format("ignoring {}, such as {}", format_count(count, "bookkeeping file"),
                        inputs.path(example))
          : fmt::format("ignoring {} of unknown kinds ({}), such as {}{}",
                        format_count(count, "file"), describe_extensions(ignored_bytes(inputs)),
                        inputs.path(example), advice_for_ignored(inputs, options, example));
  if (count == inputs.size()) throw Error("there are no documents after {}", note);
  if (bytes_missed <= bytes_read) return note;
  return fmt::format("warning: more is ignored than read ({} against {}): {}",
                     format_size(bytes_missed), format_size(bytes_read), note);
}

// Only files with equal stamps can be the same file, so few need a second look.
Note note_on_repeats(const InputList& inputs) {
  std::vector<uint32_t> order;
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    if (is_read(inputs, input) && inputs.stamp(input).size > 0) {
      order.push_back(narrow<uint32_t>(input));
    }
  }
  std::ranges::sort(order, {}, [&](uint32_t input) {
    return std::tuple(inputs.stamp(input).size, inputs.stamp(input).modified_ns, input);
  });
  uint64_t repeats = 0;
  std::pair<uint64_t, uint64_t> example{UINT64_MAX, 0};  // The later path, then the earlier.
  std::vector<std::pair<std::pair<uint64_t, uint64_t>, uint32_t>> files;
  for (size_t first = 0, last = 0; first < order.size(); first = last) {
    while (last < order.size() && inputs.stamp(order[last]) == inputs.stamp(order[first])) ++last;
    files.clear();
    for (size_t i = first; i < last && last - first > 1; ++i) {
      if (inputs.is_remote(order[i])) {
        files.emplace_back(std::pair(UINT64_MAX, hash_bytes(inputs.location(order[i]))), order[i]);
      } else if (const auto status = stat_file(inputs.path(order[i]))) {
        files.emplace_back(std::pair(status->device, status->inode), order[i]);
      }
    }
    std::sort(files.begin(), files.end());
    for (size_t i = 1; i < files.size(); ++i) {
      if (files[i].first != files[i - 1].first) continue;
      ++repeats;
      example = std::min(example, {files[i].second, files[i - 1].second});
    }
  }
  if (repeats == 0) return {};
  return fmt::format(
      "warning: {} and {} are the same file, so it is read twice{}; if that is not meant, name "
      "each file once",
      inputs.path(example.second), inputs.path(example.first),
      repeats > 1 ? fmt::format(" ({} in all)", format_count(repeats, "repeat")) : "");
}

// An unfinished download or a backup, or a file beside its compressed copy, which sorts right after
// it.
Note note_on_leftovers(const InputList& inputs) {
  constexpr std::string_view kLeftovers =
      ".part .partial .incomplete .crdownload .download .tmp .bak .old .orig";
  constexpr std::string_view kCompressed = ".gz .zst .xz .bz2";
  std::string_view previous;
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    if (!is_read(inputs, input) || !inputs.entries()[input].is_from_folder) continue;
    const std::string_view path = inputs.path(input);
    const size_t dot = std::min(path.rfind('.'), path.size());
    const bool is_copy = path.substr(0, dot) == previous && has_word(kCompressed, path.substr(dot));
    if (is_copy || (dot < path.size() && has_word(kLeftovers, path.substr(dot)))) {
      return fmt::format(
          "warning: by its name, {} is {}, and it is read too; if that is not meant, move it out "
          "of "
          "the folder",
          path,
          is_copy ? fmt::format("a copy of {}", previous) : "an unfinished download or a backup");
    }
    previous = path;
  }
  return {};
}

// An archive beside what was unpacked from it, which has its name up to the extension.
Note note_on_unpacked_archives(const InputList& inputs) {
  constexpr uint64_t kNeighbours = 8;
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    if (!is_read(inputs, input) || !kInputFormats.at(inputs.shape(input).format)->is_archive)
      continue;
    const std::string_view path = inputs.path(input);
    const std::string_view stem = path.substr(0, std::min(path.rfind(".tar."), path.rfind('.')));
    for (uint64_t other = saturating_sub(input, kNeighbours);
         other < std::min(inputs.size(), input + kNeighbours); ++other) {
      if (other == input || !is_read(inputs, other) || !inputs.path(other).starts_with(stem) ||
          inputs.path(other).find_first_of("./", stem.size()) != stem.size() ||
          kInputFormats.at(inputs.shape(other).format)->is_archive) {
        continue;
      }
      return fmt::format(
          "warning: by its name, {} was unpacked from {}, and both are read; if that "
          "is not meant, leave one out with --exclude",
          inputs.path(other), path);
    }
  }
  return {};
}

// By whole words, as in "test.jsonl", "c4-validation.00001.json.gz" and "dev/a.txt".
bool is_held_out(std::string_view name) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"test", "testing", "val", "valid", "validation", "dev",
                                       "eval", "evaluation", "heldout", "holdout"});
  const std::string lower = lowercase_ascii(name);
  for (std::string_view rest = lower; !rest.empty();) {
    const std::string_view word = rest.substr(
        0, std::ranges::find_if(rest, [](char c) { return c < 'a' || c > 'z'; }) - rest.begin());
    if (std::find(kWords.begin(), kWords.end(), word) != kWords.end()) return true;
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return false;
}

Note note_on_held_out(const InputList& inputs) {
  constexpr size_t kMaxShown = 4;
  std::optional<InputNames> names;
  std::vector<std::string_view> shown;
  uint64_t held_out = 0;
  uint64_t others = 0;
  std::string_view last_folder;
  bool is_folder_suspect = false;
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    if (!is_read(inputs, input)) continue;
    const std::string_view path = inputs.path(input);
    const std::string_view folder = path.substr(0, path.rfind('/') + 1);
    if (folder != last_folder) is_folder_suspect = is_held_out(last_folder = folder);
    const bool is_suspect = is_folder_suspect || is_held_out(path.substr(folder.size()));
    if (is_suspect && !names) names.emplace(inputs);
    if (!is_suspect || !is_held_out((*names)[input])) {
      ++others;
    } else if (++held_out <= kMaxShown) {
      shown.push_back(inputs.path(input));
    }
  }
  if (held_out == 0 || others == 0) return {};
  return fmt::format(
      "warning: by their names, {} of the inputs {} held out for testing or validation, and will "
      "be in the same dataset as the rest: {}{}; to keep them out of training, name only the "
      "training files",
      format_count(held_out), held_out == 1 ? "is" : "are", fmt::join(shown, ", "),
      held_out > kMaxShown ? ", ..." : "");
}

Note note_on_table_log(const InputList& inputs) {
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    const std::string_view path = inputs.path(input);
    if (is_read(inputs, input) || path.find("_delta_log/") == std::string_view::npos) continue;
    return fmt::format(
        "warning: {} is the log of a Delta table, and is not followed, so the rows of old versions "
        "are read too; export the table to plain Parquet first",
        path);
  }
  return {};
}

// Config files are shared between jobs, so such an option is no error.
Note note_on_idle_options(const InputList& inputs, const ReadOptions& options) {
  const ReadOptions usual;
  std::array<bool, kInputFormats.size()> is_present{};
  for (const InputList::Entry& entry : inputs.entries()) {
    if (entry.shape.ignored == Ignored::no && entry.shape.weight > 0) {
      is_present.at(entry.shape.format) = true;
    }
  }
  if (std::ranges::count(is_present, true) == 0) return {};
  const auto given = std::to_array<std::pair<std::string_view, bool>>({
      {"field", options.text.is_one_field() && options.text.fields != usual.text.fields},
      {"records", !options.records.empty()},
      {"delimiter", options.table.delimiter.has_value()},
      {"header", options.table.has_header.has_value()},
      {"quoting", options.table.quoting != usual.table.quoting},
      {"document", options.unit != usual.unit && options.separator.empty()},
      {"separator", !options.separator.empty()},
      {"cut-text-at", options.cut_text_at != usual.cut_text_at},
      {"max-record-size", options.max_record_size != usual.max_record_size},
      {"encoding", !options.encoding.empty()},
  });
  std::vector<std::string> idle;
  for (const auto& [flag, is_given] : given) {
    const auto reads_it = [&, name = flag](const InputFormat* format) {
      return is_present.at(index_of(*format)) && has_word(format->options, name);
    };
    if (is_given && std::ranges::none_of(kInputFormats, reads_it)) {
      idle.push_back(fmt::format("--{}", flag));
    }
  }
  if (options.format != nullptr && !is_present.at(index_of(*options.format)) &&
      !is_present.at(index_of(kTarFormat)) && !is_present.at(index_of(kZipFormat))) {
    idle.emplace_back("--format");
  }
  if (idle.empty()) return {};
  std::vector<std::string_view> titles;
  for (const InputFormat* format : kInputFormats) {
    if (is_present.at(index_of(*format))) titles.push_back(format->title);
  }
  return fmt::format("warning: {} {} no effect, since the input is {}", fmt::join(idle, " and "),
                     idle.size() == 1 ? "has" : "have", fmt::join(titles, " and "));
}

}  // namespace

std::map<std::string, uint64_t> ignored_bytes(const InputList& inputs) {
  constexpr size_t kMaxListed = 20;
  constexpr size_t kMaxTracked = 4096;  // Names such as "part.000123" each have their own.
  std::map<std::string, uint64_t> sizes;
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    if (is_read(inputs, input)) continue;
    const std::string extension = FileHead(inputs.path(input), "").extension;
    const bool is_tracked = sizes.size() < kMaxTracked || sizes.contains(extension);
    sizes[is_tracked ? extension : "other"] += inputs.stamp(input).size;
  }
  std::map<std::string, uint64_t> listed;
  size_t rank = 0;
  for (const auto& [extension, bytes] : largest_first(sizes)) {
    listed[rank++ < kMaxListed ? extension : "other"] += bytes;
  }
  return listed;
}

std::vector<std::string> notes_on_inputs(const InputList& inputs, const ReadOptions& options) {
  std::vector<std::string> notes;
  for (const Note& note :
       {note_on_ignored(inputs, options), note_on_repeats(inputs), note_on_leftovers(inputs),
        note_on_unpacked_archives(inputs), note_on_held_out(inputs), note_on_table_log(inputs),
        note_on_idle_options(inputs, options)}) {
    if (note) notes.push_back(*note);
  }
  return notes;
}

}  // namespace tokenmill
