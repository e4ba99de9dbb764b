#pragma once

#include <arrow/util/config.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <optional>
#include <vector>

#include "arrow/arrow_host.hpp"
#include "input/source_span.hpp"

namespace tokenmill {

/// Passes on a stream, and remembers its last read. A page reader reads each page's body last, and
/// in one piece.
class WatchedStream final : public arrow::io::InputStream {
 public:
  WatchedStream(std::shared_ptr<arrow::io::InputStream> inner, int64_t offset)
      : inner_(std::move(inner)), offset_(offset) {}

  arrow::Status Close() override { return inner_->Close(); }
  [[nodiscard]] bool closed() const override { return inner_->closed(); }
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return inner_->Tell(); }
  arrow::Result<std::string_view> Peek(int64_t wanted) override { return inner_->Peek(wanted); }

  arrow::Result<int64_t> Read(int64_t wanted, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const int64_t count, inner_->Read(wanted, out));
    note(count, out);
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t wanted) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, inner_->Read(wanted));
    note(buffer->size(), buffer->data());
    return buffer;
  }

  FilePlace last_place;
  const void* last_data = nullptr;

 private:
  void note(int64_t count, const void* data) {
    last_place = {static_cast<uint64_t>(offset_), static_cast<uint64_t>(count)};
    last_data = data;
    offset_ += count;
  }

  std::shared_ptr<arrow::io::InputStream> inner_;
  int64_t offset_;
};

/// Reads the pages of one column chunk of byte arrays, and tells where in the file a value lies.
class PageLocator final : public parquet::PageReader {
 public:
  /// A value below this size is no image.
  static constexpr size_t kMinValue = 26;

  static int64_t start_of(const parquet::ColumnChunkMetaData& chunk) {
    const bool has_dictionary = chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0;
    return std::min(chunk.data_page_offset(),
                    has_dictionary ? chunk.dictionary_page_offset() : INT64_MAX);
  }

  PageLocator(const std::shared_ptr<HostFile>& file, const parquet::FileMetaData& metadata,
              int group, int column, parquet::ReaderProperties properties, ClaimingPool& pool)
      : pool_(pool) {
    const auto chunk = metadata.RowGroup(group)->ColumnChunk(column);
    const int64_t start = start_of(*chunk);
    const int64_t file_size = file->GetSize().ValueOr(0);
    if (start < 0 || start > file_size || chunk->total_compressed_size() < 0 ||
        chunk->total_compressed_size() > file_size - start) {
      throw std::domain_error("a column lies outside it");
    }
    // Old versions of parquet-mr left the dictionary's header out of the size.
    constexpr int64_t kSlack = 100;
    const int64_t size = std::min(chunk->total_compressed_size() + kSlack, file_size - start);
    stream_ = std::make_shared<WatchedStream>(properties.GetStream(file, start, size), start);
    codec_ = name_of(chunk->compression());
    const bool is_always_compressed = metadata.writer_version().VersionLt(
        parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
    pages_ = Open(stream_, chunk->num_values(), chunk->compression(), properties,
#if ARROW_VERSION_MAJOR >= 25
                  *metadata.schema()->Column(column),
#endif
                  is_always_compressed);
  }

  ~PageLocator() override { pool_.outside -= claimed_; }

  std::shared_ptr<parquet::Page> NextPage() override {
    std::shared_ptr<parquet::Page> page = pages_->NextPage();
    if (page == nullptr) return page;
    page_ = {reinterpret_cast<const char*>(page->data()), static_cast<size_t>(page->size())};
    place_ = stream_->last_place;
    if (page->data() != stream_->last_data && !page_.empty()) note_compression(*page);
    if (page->type() == parquet::PageType::DICTIONARY_PAGE) index_dictionary();
    return page;
  }

  void set_max_page_header_size(uint32_t size) override { pages_->set_max_page_header_size(size); }

  /// `value` must come from the last page. Unset if the file does not have it in one piece, as
  /// with the encoding DELTA_BYTE_ARRAY, or if pyarrow cannot decompress it alone.
  [[nodiscard]] std::optional<FilePlace> place_of(std::string_view value) const {
    const auto at = [](std::optional<FilePlace> place, uint64_t start) {
      if (place) place->start = start;
      return place;
    };
    if (value.size() < kMinValue) return {};
    const std::less<> is_before;
    if (!is_before(value.data(), page_.data()) &&
        !is_before(page_.data() + page_.size(), value.data() + value.size())) {
      return at(place_, static_cast<uint64_t>(value.data() - page_.data()));
    }
    // The decoder has its own copy of the dictionary, so the value is found by its content.
    const size_t hash = std::hash<std::string_view>()(value);
    const auto entry = std::ranges::lower_bound(dictionary_, hash, {}, &Entry::first);
    if (entry == dictionary_.end() || entry->first != hash) return {};
    return at(dictionary_place_, entry->second);
  }

 private:
  using Entry = std::pair<size_t, uint64_t>;  // A value's hash, and its start in the page.

  static std::string_view name_of(parquet::Compression::type codec) {
    switch (codec) {
      case parquet::Compression::SNAPPY:
        return "snappy";
      case parquet::Compression::GZIP:
        return "gzip";
      case parquet::Compression::ZSTD:
        return "zstd";
      case parquet::Compression::BROTLI:
        return "brotli";
      case parquet::Compression::LZ4:
        return "lz4_raw";
      default:
        return {};
    }
  }

  // A page of version 2 starts with its levels, which are never compressed.
  void note_compression(const parquet::Page& page) {
    if (codec_.empty()) return place_.reset();
    if (page.type() == parquet::PageType::DATA_PAGE_V2) {
      const auto& data = static_cast<const parquet::DataPageV2&>(page);
      const auto levels = static_cast<size_t>(int64_t{data.definition_levels_byte_length()} +
                                              data.repetition_levels_byte_length());
      page_.remove_prefix(std::min(levels, page_.size()));
      place_->offset += levels;
      place_->size -= levels;
    }
    place_->codec = codec_;
    place_->decompressed_size = page_.size();
  }

  // Each value follows its length, which takes four bytes.
  void index_dictionary() {
    dictionary_place_ = place_;
    uint32_t length = 0;
    for (size_t at = 0; at + sizeof length <= page_.size(); at += length) {
      std::memcpy(&length, &page_[at], sizeof length);
      at += sizeof length;
      if (length < kMinValue) continue;
      if (dictionary_.size() == dictionary_.capacity()) claim_for(2 * dictionary_.size() + 1);
      dictionary_.emplace_back(std::hash<std::string_view>()(page_.substr(at, length)), at);
    }
    std::ranges::sort(dictionary_);
  }

  void claim_for(size_t entries) {
    const auto bytes = static_cast<int64_t>(2 * entries * sizeof(Entry));
    pool_.outside += bytes - std::exchange(claimed_, bytes);
    PARQUET_THROW_NOT_OK(pool_.claim(0));
    dictionary_.reserve(entries);
  }

  ClaimingPool& pool_;
  int64_t claimed_ = 0;
  std::shared_ptr<WatchedStream> stream_;
  std::unique_ptr<parquet::PageReader> pages_;
  std::string_view codec_;
  std::string_view page_;
  std::optional<FilePlace> place_;
  std::vector<Entry> dictionary_;
  std::optional<FilePlace> dictionary_place_;
};

}  // namespace tokenmill
