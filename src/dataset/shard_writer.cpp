#include "dataset/shard_writer.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/media_reference.hpp"
#include "core/member_path.hpp"
#include "dataset/column_writer.hpp"
#include "dataset/common_attributes.hpp"
#include "dataset/hdf5_file.hpp"
#include "dataset/masked_arrays.hpp"
#include "dataset/media_copies.hpp"
#include "dataset/rejected_list.hpp"
#include "dataset/split_keys.hpp"
#include "storage/direct_writer.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

// The first release would find that such a shard's records do not add up, or that its documents are
// not what the input gives.
bool needs_version_2(const Tally& tally) {
  const auto later = std::span(tally.dropped).subspan(kVersion1DropReasons);
  return tally.short_pieces_dropped > 0 ||
         std::ranges::any_of(later, [](uint64_t count) { return count > 0; });
}

void write_tally(const Tally& tally, Hdf5File& shard) {
  for (const auto& [name, count] : Tally::counts()) shard.set_count(name, tally.*count);
  for (const auto& [name, count] : Tally::warning_counts()) {
    if (tally.*count == 0) continue;
    shard.write_array(Array::of<uint64_t>(fmt::format("notes/{}", name), {&(tally.*count), 1}));
  }
  std::vector<std::string> reasons;
  std::vector<uint64_t> counts;
  for (size_t i = 0; i < kDropReasons.size(); ++i) {
    if (i >= kVersion1DropReasons && tally.dropped[i] == 0) continue;
    reasons.emplace_back(kDropReasons[i].name);
    counts.push_back(tally.dropped[i]);
  }
  shard.write_strings("drops/reasons", reasons);
  shard.write_array(Array::of<uint64_t>("drops/counts", counts));
  if (tally.cutoffs.front().samples_cut > 0) {
    shard.write_array(Array::of_rows<CutoffLoss>("uncut/cutoffs", tally.cutoffs));
  }
}

}  // namespace

// Uncompressed ids go through `pending`, and everything else through HDF5, into the same file.
struct ShardWriter::Files {
  Files(const fs::path& path, Hdf5File::Mode mode)
      : pending(std::make_unique<PendingFile>(path)), shard(pending->file().path(), mode) {}

  std::unique_ptr<PendingFile> pending;
  Hdf5File shard;
  std::optional<DirectWriter> ids;
  std::optional<RejectedList> rejected;
  std::optional<MaskedArrays> samples;
  std::optional<MediaCopyWriter> copies;
  std::optional<ColumnWriter> columns;
  uint64_t format_version = 1;
};

ShardWriter::ShardWriter(Layout layout, uint64_t fingerprint, size_t id_bytes,
                         uint64_t max_documents, Content content, Compression compression)
    : TokenSink(id_bytes),
      layout_(std::move(layout)),
      fingerprint_(fingerprint),
      max_documents_(max_documents),
      content_(content),
      is_compressed_(compression == Compression::gzip) {
  // Growing would hold two copies at once. Reserved pages cost nothing until they are used.
  offsets_.reserve(2 * max_documents + 1);
  positions_.reserve(2 * max_documents);
}

ShardWriter::~ShardWriter() = default;

void ShardWriter::begin(Position begin) {
  files_.reset();
  files_ = std::make_unique<Files>(layout_.shard(begin), is_compressed_
                                                             ? Hdf5File::Mode::create_compressed
                                                             : Hdf5File::Mode::create);
  if (is_compressed_) files_->shard.begin_compressed("data", id_bytes());
  if (content_ != Content::ids) files_->samples.emplace(content_ == Content::masks_and_media);
  if (!field_names_.empty()) files_->columns.emplace(field_names_);
  begin_ = begin;
  discard(count());
  shard_start_ = count();
  offsets_.assign(1, 0);
  positions_.clear();
  split_keys_.clear();
  texts_.clear();
  files_->format_version = min_version_;
  paths_.clear();
  path_starts_.clear();
  longest_path_ = 0;
  digest_ = {};
  data_hasher_.reset();
}

uint64_t ShardWriter::documents_held() const {
  const uint64_t keys = split_keys_.empty() ? 0 : positions_.size() * sizeof(uint64_t);
  return positions_.size() +
         (keys + (files_->columns ? files_->columns->memory() : 0)) / kMemoryPerDocument;
}

// A record of a hundred bytes can stand for thousands of image tokens, so its part is no bound.
bool ShardWriter::full() const {
  constexpr uint64_t kMaxMaskedTokens = 128 * kMiB;
  const std::optional<MaskedArrays>& samples = files_->samples;
  const uint64_t held =
      documents_held() + saturating_sub(paths_memory(), kMemoryForPaths) / kMemoryPerDocument;
  if (!samples) return held >= max_documents_;
  return held + samples->memory() / kMemoryPerDocument >= max_documents_ ||
         offsets_.back() >= kMaxMaskedTokens;
}

void ShardWriter::add_masked(const MaskedDocument& sample, Position origin, std::string_view path) {
  append(sample.ids);
  files_->samples.value().add(sample);
  for (const Media& file : sample.media) {
    // The first release would take a member's name for a part of the media's folder.
    if (is_reference(file.path) || path.find(kBeforeMember) != path.npos)
      files_->format_version = 2;
    if (file.content.empty()) continue;
    if (!files_->copies) files_->copies.emplace(layout_);
    files_->copies->add(file);
  }
  digest_.add_document(sample.hash(document_hasher_));
  note_document(origin, path);
}

void ShardWriter::end_document(Position origin, std::string_view path) {
  if (documents_held() >= 2 * max_documents_) throw TooManyPieces();
  const uint64_t start = shard_start_ + offsets_.back();
  if (start >= drained()) {
    digest_.add_document(hash_bytes(held(start, count())));
  } else {
    document_hasher_.add(held(drained(), count()));
    digest_.add_document(document_hasher_.value());
  }
  note_document(origin, path);
}

void ShardWriter::set_split_key(uint64_t pieces, uint64_t key) {
  split_keys_.reserve(2 * max_documents_);
  split_keys_.resize(positions_.size() - pieces);
  split_keys_.resize(positions_.size(), key);
}

void ShardWriter::note_document(Position origin, std::string_view path) {
  if (paths_.empty() || origin.input != last_input_) {
    last_input_ = origin.input;
    paths_.emplace_back(path);
    longest_path_ = std::max(longest_path_, path.size());
    path_starts_.push_back(positions_.size());
  }
  offsets_.push_back(count() - shard_start_);
  positions_.push_back(origin.offset);
  if (files_->columns) files_->columns->add(fields_);
}

// The document being written stays in the buffer if it is short, to be hashed in one call.
void ShardWriter::drain() {
  const uint64_t start = shard_start_ + offsets_.back();
  if (start >= drained() && count() - start <= kMaxReserved) return write_through(start);
  if (start >= drained()) document_hasher_.reset();
  document_hasher_.add(held(std::max(start, drained()), count()));
  write_through(count());
}

void ShardWriter::write_through(uint64_t to) {
  const std::string_view bytes = held(drained(), to);
  data_hasher_.add(bytes);
  if (is_compressed_) {
    files_->shard.append_compressed(bytes);
  } else {
    if (!files_->ids) {
      files_->ids.emplace(
          files_->pending->file(), Hdf5File::kAdoptedOffset,
          buffers_ ? std::span(buffers_->data(), buffers_->size()) : std::span<char>());
    }
    files_->ids->append(bytes);
  }
  discard(to);
}

void ShardWriter::reject(std::string_view path, uint64_t offset, Drop reason,
                         std::string_view problem) {
  if (!files_->rejected) {
    make_folder(layout_.rejected());
    files_->rejected.emplace(layout_.rejected(begin_));
  }
  files_->rejected->add(path, offset, name_of(reason), problem);
}

void ShardWriter::write_origins() {
  path_starts_.push_back(positions_.size());
  files_->shard.write_strings("origin/paths", paths_);
  files_->shard.write_array(Array::of<uint64_t>("origin/starts", path_starts_));
  files_->shard.write_array(Array::of<uint64_t>("origin/positions", positions_));
  if (split_keys_.empty()) return;
  split_keys_.resize(positions_.size());
  files_->shard.write_array(Array::of<uint64_t>(kSplitKeysArray, split_keys_));
}

ShardEntry ShardWriter::commit(Position end, const Tally& tally, std::span<const Array> more,
                               Histogram& histogram) {
  static_assert(kMaxReserved * sizeof(uint16_t) >= Hdf5File::kMinAdopted);
  if (needs_version_2(tally)) files_->format_version = 2;
  ShardEntry entry{{begin_, end},   0,       positions_.size(),
                   offsets_.back(), digest_, files_->format_version};
  Hdf5File& shard = files_->shard;
  UploadOptions upload{.must_be_new = true};
  if (is_compressed_) {
    write_through(count());
    shard.end_compressed(data_hasher_.value());
  } else if (drained() == shard_start_) {
    shard.write_array({"data", held(drained(), count()), id_bytes()});
  } else {
    write_through(count());
    files_->ids.value().finish();
    shard.adopt_array("data", id_bytes(), entry.tokens, data_hasher_.value());
  }
  if (const auto start = is_url(layout_.folder()) ? shard.location("data") : std::nullopt) {
    upload.bulk = {*start, *start + entry.tokens * id_bytes()};
  }
  shard.write_array(Array::of<uint64_t>("offsets", offsets_));
  if (files_->samples)
    files_->samples->write(shard, is_compressed_ ? nullptr : &files_->pending->file());
  write_origins();
  if (files_->columns) files_->columns->write(shard);
  write_tally(tally, shard);
  for (const InputText& input : texts_) entry.text += input.text;
  if (!texts_.empty()) {
    shard.set_count("text_bytes", entry.text.bytes);
    shard.set_count("text_tokens", entry.text.tokens);
  }
  if (texts_.size() > 1) shard.write_array(Array::of_rows<InputText>(kInputTextsArray, texts_));
  shard.write_array(Array::of_rows<Part>("source/part", {&entry.part, 1}));
  for (const Array& array : more) shard.write_array(array);
  shard.set_count("fingerprint", fingerprint_);
  shard.set_count("rules_revision", kRulesRevision);
  write_common_attributes(shard, digest_, entry.format_version);
  shard.close();

  if (files_->copies) files_->copies->commit();
  wait_for_disk();
  // The list goes first: a list with no shard is cleared away, but a shard is trusted.
  if (files_->rejected) files_->rejected->commit();
  entry.file_bytes = files_->pending->file().stamp().size;
  // A sync takes a fifth as long as making the shard. With no thread to be had, it is deferred.
  last_commit_ =
      std::async(std::launch::async | std::launch::deferred,
                 [pending = std::move(files_->pending), upload] { pending->commit(upload); });
  files_.reset();
  histogram.add_documents(offsets_);
  return entry;
}

void ShardWriter::wait_for_disk() {
  if (last_commit_.valid()) last_commit_.get();
}

}  // namespace tokenmill
