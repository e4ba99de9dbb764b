#include "tokenmill/dataset/shard_reader.hpp"

#include <algorithm>
#include <array>

#include "common_attributes.hpp"
#include "hdf5_file.hpp"
#include "tokenmill/core/numbers.hpp"

namespace tokenmill {
namespace {

// Calls `visit` with slices of /offsets, each starting with the last element of the one before.
template <class Visit>
void for_each_slice(const Hdf5File& file, uint64_t documents, Visit visit) {
  constexpr uint64_t kSlice = 32 * kKiB;
  std::vector<uint64_t> slice;
  for (uint64_t first = 0; first < documents; first += kSlice) {
    slice.resize(std::min(kSlice, documents - first) + 1);
    file.read_slice("offsets", first, slice);
    visit(std::span<const uint64_t>(slice));
  }
}

}  // namespace

ShardReader::ShardReader(const fs::path& path)
    : file_(std::make_unique<Hdf5File>(path, Hdf5File::Mode::read)) {
  entry_.digest = read_common_attributes(*file_, path);
  const std::vector<Part> part = rows<Part>("source/part");
  if (part.size() != 1) file_->throw_damaged("/source/part has the wrong shape");
  entry_.part = part.front();
  entry_.file_bytes = File::open(path).stamp().size;
  entry_.documents = minus(file_->length("offsets"), 1);
  entry_.tokens = file_->length("data");
}

ShardReader::~ShardReader() = default;

uint64_t ShardReader::fingerprint() const { return file_->count("fingerprint"); }

std::vector<uint64_t> ShardReader::table(const std::string& name, size_t columns) const {
  std::vector<uint64_t> values = file_->read_counts(name);
  if (values.size() % columns != 0) file_->throw_damaged("/" + name + " has the wrong shape");
  return values;
}

Tally ShardReader::tally() const {
  Tally tally;
  for (const auto& [name, count] : Tally::counts()) tally.*count = file_->count(name);
  const std::vector<std::string> reasons = file_->read_strings("drops/reasons");
  const std::vector<uint64_t> counts = file_->read_counts("drops/counts");
  for (size_t i = 0; i < std::min(reasons.size(), counts.size()); ++i) {
    const auto* known = std::find(kDropNames.begin(), kDropNames.end(), reasons[i]);
    if (known != kDropNames.end()) {
      tally.dropped[static_cast<size_t>(known - kDropNames.begin())] = counts[i];
    }
  }
  if (tally.records_read != tally.records_written + tally.records_dropped()) {
    file_->throw_damaged("its records do not add up");
  }
  return tally;
}

void ShardReader::add_lengths_to(Histogram& histogram) const {
  uint64_t end = 0;
  Hasher hasher;
  hasher.add(bytes_of(std::span(&end, 1)));
  for_each_slice(*file_, entry_.documents, [&](std::span<const uint64_t> offsets) {
    if (offsets.front() != end) file_->throw_damaged("/offsets does not start at zero");
    hasher.add(bytes_of(offsets.subspan(1)));
    end = offsets.back();
  });
  file_->check_hash("offsets", hasher.value());
  if (end != entry_.tokens) file_->throw_damaged("/offsets does not span /data");
  for_each_slice(*file_, entry_.documents,
                 [&](std::span<const uint64_t> offsets) { histogram.add_documents(offsets); });
}

Document ShardReader::document(uint64_t number) const {
  std::array<uint64_t, 2> span{};
  file_->read_slice("offsets", number, span);
  if (span[0] > span[1] || span[1] > entry_.tokens) file_->throw_damaged("/offsets is disordered");
  std::vector<uint64_t> ids(span[1] - span[0]);
  file_->read_slice("data", span[0], ids);

  Document document;
  for (const uint64_t id : ids) document.ids.push_back(narrow<TokenId>(id));
  const std::vector<uint64_t> starts = file_->read_counts("origin/starts");
  const std::vector<std::string> paths = file_->read_strings("origin/paths");
  const auto files = std::upper_bound(starts.begin(), starts.end(), number) - starts.begin();
  document.origin_path = paths.at(static_cast<size_t>(files) - 1);
  file_->read_slice("origin/positions", number, {&document.origin_position, 1});
  return document;
}

}  // namespace tokenmill
