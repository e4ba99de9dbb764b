#include "dataset/shard_reader.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "core/numbers.hpp"
#include "dataset/array_stream.hpp"
#include "dataset/column_writer.hpp"
#include "dataset/common_attributes.hpp"
#include "dataset/hdf5_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {

ShardReader::ShardReader(const fs::path& path, Fetch fetch)
    : file_(std::make_unique<Hdf5File>(path, Hdf5File::Mode::read, fetch)) {
  entry_.digest = read_common_attributes(*file_, path);
  entry_.format_version = file_->count("format_version");
  const std::vector<Part> part = rows<Part>("source/part");
  if (part.size() != 1) file_->throw_damaged("/source/part has the wrong shape");
  entry_.part = part.front();
  entry_.file_bytes = File::open(file_->local_path()).stamp().size;
  entry_.documents = saturating_sub(file_->length("offsets"), 1);
  entry_.tokens = file_->length("data");
  if (file_->has_attribute("text_bytes"))
    entry_.text = {file_->count("text_bytes"), file_->count("text_tokens")};
}

ShardReader::~ShardReader() = default;

uint64_t ShardReader::fingerprint() const { return file_->count("fingerprint"); }

uint64_t ShardReader::rules_revision() const {
  return file_->has_attribute("rules_revision") ? file_->count("rules_revision") : 0;
}

std::vector<uint64_t> ShardReader::table(const std::string& name, size_t columns) const {
  std::vector<uint64_t> values = file_->read_counts(name);
  if (values.size() % columns != 0) file_->throw_damaged("/" + name + " has the wrong shape");
  return values;
}

Tally ShardReader::tally() const {
  Tally tally;
  for (const auto& [name, count] : Tally::counts()) tally.*count = file_->count(name);
  for (const auto& [name, count] : Tally::warning_counts()) {
    const std::string array = fmt::format("notes/{}", name);
    if (has(array)) file_->read_slice(array, 0, {&(tally.*count), 1});
  }
  const std::vector<std::string> reasons = file_->read_strings("drops/reasons");
  const std::vector<uint64_t> counts = file_->read_counts("drops/counts");
  for (size_t i = 0; i < std::min(reasons.size(), counts.size()); ++i) {
    const auto* known = std::ranges::find(kDropReasons, reasons[i], &DropReason::name);
    if (known != kDropReasons.end()) {
      tally.dropped[static_cast<size_t>(known - kDropReasons.begin())] = counts[i];
    }
  }
  if (has("uncut/cutoffs")) {
    const std::vector<CutoffLoss> losses = rows<CutoffLoss>("uncut/cutoffs");
    std::copy_n(losses.begin(), std::min(losses.size(), kCutoffs.size()), tally.cutoffs.begin());
  }
  if (tally.records_read != tally.records_written + tally.records_dropped()) {
    file_->throw_damaged("its records do not add up");
  }
  return tally;
}

std::vector<std::string> ShardReader::field_names() const {
  return has("columns") ? file_->read_strings(kColumnNamesArray) : std::vector<std::string>();
}

bool ShardReader::has(const std::string& name) const { return file_->has(name); }

std::string ShardReader::text(const std::string& name) const {
  ArrayStream stream(*file_, name);
  std::string text;
  for (const uint64_t size = file_->length(name); text.size() < size;) text += stream.take(size);
  stream.check_hash();
  return text;
}

// Each slice starts with the last offset of the one before.
void ShardReader::add_lengths_to(Histogram& histogram) const {
  constexpr uint64_t kSlice = 32 * kKiB;
  std::vector<uint64_t> slice;
  for (uint64_t first = 0; first < entry_.documents; first += kSlice) {
    slice.resize(std::min(kSlice, entry_.documents - first) + 1);
    file_->read_slice("offsets", first, slice);
    histogram.add_documents(slice);
  }
}

Document ShardReader::document(uint64_t number) const {
  std::array<uint64_t, 2> span{};
  file_->read_slice("offsets", number, span);
  if (span[0] > span[1] || span[1] > entry_.tokens) file_->throw_damaged("/offsets is disordered");
  std::vector<uint64_t> ids(span[1] - span[0]);
  file_->read_slice("data", span[0], ids);

  Document document;
  for (const uint64_t id : ids) document.ids.push_back(narrow<TokenId>(id));
  document.origin = origin(number);
  if (has("loss_mask")) {
    file_->read_slice("loss_mask", span[0], ids);
    document.mask.assign(ids.begin(), ids.end());
  }
  if (has("media")) document.media = media_of(number);
  return document;
}

std::vector<Media> ShardReader::media_of(uint64_t number) const {
  std::array<uint64_t, 2> span{};
  file_->read_slice("media/offsets", number, span);
  ArrayStream paths(*file_, "media/paths", span[0]);
  ArrayStream grids(*file_, "media/grid", span[0]);
  ArrayStream kinds(*file_, "media/kinds", span[0]);
  std::vector<Media> media;
  for (uint64_t i = span[0]; i < span[1]; ++i) {
    Media& file = media.emplace_back();
    file.path = paths.take_string();
    file.kind = static_cast<Media::Kind>(kinds.take(1).front() % 4);
    grids.take(1).copy(reinterpret_cast<char*>(file.grid.data()), sizeof(file.grid));
  }
  return media;
}

void ShardReader::for_each_media_path(const std::function<void(std::string_view)>& visit) const {
  if (!has("media")) return;
  ArrayStream paths(*file_, "media/paths");
  for (uint64_t left = file_->length("media/paths"); left > 0; --left) visit(paths.take_string());
}

Origin ShardReader::origin(uint64_t number) const {
  const std::vector<uint64_t> starts = file_->read_counts("origin/starts");
  const auto files = std::upper_bound(starts.begin(), starts.end(), number) - starts.begin();
  Origin origin{file_->read_strings("origin/paths").at(static_cast<size_t>(files) - 1)};
  file_->read_slice("origin/positions", number, {&origin.position, 1});
  return origin;
}

// One slice of the offsets serves many small files.
std::vector<FileTotal> ShardReader::file_totals() const {
  constexpr uint64_t kSlice = kKiB;
  std::vector<uint64_t> slice;
  uint64_t first = 0;
  const auto offset_of = [&](uint64_t document) {
    if (document > entry_.documents) file_->throw_damaged("/origin/starts is disordered");
    if (document - first >= slice.size()) {
      first = document;
      slice.resize(std::min(kSlice, entry_.documents + 1 - first));
      file_->read_slice("offsets", first, slice);
    }
    return slice[document - first];
  };
  const std::vector<uint64_t> starts = file_->read_counts("origin/starts");
  std::vector<std::string> paths = file_->read_strings("origin/paths");
  if (starts.size() != paths.size() + 1) file_->throw_damaged("/origin has the wrong shape");
  std::vector<FileTotal> totals;
  for (size_t i = 0; i < paths.size(); ++i) {
    const uint64_t begin = offset_of(starts[i]);
    totals.push_back(
        {std::move(paths[i]), starts[i + 1] - starts[i], offset_of(starts[i + 1]) - begin});
  }
  return totals;
}

// Within one file the positions are in order.
std::pair<uint64_t, uint64_t> ShardReader::record_of(uint64_t number) const {
  const std::vector<uint64_t> starts = file_->read_counts("origin/starts");
  const auto next_file = std::upper_bound(starts.begin(), starts.end(), number);
  const auto position_of = [&](uint64_t document) {
    uint64_t position = 0;
    file_->read_slice("origin/positions", document, {&position, 1});
    return position;
  };
  const uint64_t own = position_of(number);
  const auto first_not = [&](uint64_t low, uint64_t high, auto is_before) {
    while (low < high) {
      const uint64_t middle = low + (high - low) / 2;
      if (is_before(position_of(middle))) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  };
  const uint64_t first =
      first_not(*std::prev(next_file), number, [&](auto at) { return at < own; });
  return {first, first_not(number, *next_file, [&](auto at) { return at <= own; }) - first};
}

void check_rejected_list(const fs::path& path, const Tally& tally) {
  check_list(path, tally.bad_records() + tally.damaged(), "skipped record");
}

void check_list(const fs::path& path, uint64_t count, std::string_view noun) {
  if (count == 0) return;
  if (!path_exists(path)) {
    throw Corruption("{} is missing; copy it again, or run the command that made it again",
                     path.string());
  }
  uint64_t lines = 0;
  File::open(path).for_each_block([&](std::string_view block) {
    lines += static_cast<uint64_t>(std::count(block.begin(), block.end(), '\n'));
  });
  if (lines != count) {
    throw Corruption("{} lists {} of {}; copy it again, or run the command that made it again",
                     path.string(), format_count(lines), format_count(count, noun));
  }
}

}  // namespace tokenmill
