#include "dataset/column_reader.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "dataset/array_stream.hpp"
#include "dataset/column_writer.hpp"
#include "dataset/hdf5_file.hpp"
#include "dataset/shard_reader.hpp"

namespace tokenmill {

class ColumnReader::Streams {
 public:
  Streams(const Hdf5File& file, size_t column, uint64_t documents, uint64_t first)
      : file_(file), column_(column), types_(file, array("types"), first) {
    if (file.length(array("types")) != documents) throw_wrong("types");
    if (file.has(array("numbers"))) {
      if (file.length(array("numbers")) != documents) throw_wrong("numbers");
      numbers_.emplace(file, array("numbers"), first);
    }
    if (!file.has(array("offsets"))) return;
    if (file.length(array("offsets")) != documents + 1) throw_wrong("offsets");
    at_ = offsets_.emplace(file, array("offsets"), first).take_count();
    bytes_.emplace(file, array("bytes"), at_);
    size_ = file.length(array("bytes"));
  }

  /// Without `wants_text`, the value's bytes are not read, and no later call may want them.
  KeptValue next(bool wants_text) {
    KeptValue value{static_cast<KeptValue::Type>(types_.take(1).front())};
    if (value.type > KeptValue::Type::bytes || (value.has_bits() && !numbers_) ||
        (value.has_text() && !offsets_)) {
      throw_wrong("types");
    }
    if (numbers_) value.bits = numbers_->take_count();
    if (!offsets_) return value;
    const uint64_t end = offsets_->take_count();
    if (end < at_ || end > size_) throw_wrong("offsets");
    if (wants_text && end > at_) value.text = take_text(end - at_);
    at_ = end;
    return value;
  }

  [[nodiscard]] uint64_t text_position() const { return at_; }

 private:
  [[nodiscard]] std::string array(std::string_view part) const {
    return column_array(column_, part);
  }

  [[noreturn]] void throw_wrong(std::string_view part) const {
    file_.throw_damaged("/" + array(part) + " does not fit its documents");
  }

  std::string_view take_text(uint64_t size) {
    const std::string_view start = bytes_->take(size);
    if (start.size() == size) return start;
    std::string().swap(joined_);
    joined_.reserve(size);
    for (joined_ += start; joined_.size() < size;) joined_ += bytes_->take(size - joined_.size());
    return joined_;
  }

  const Hdf5File& file_;
  size_t column_;
  ArrayStream types_;
  std::optional<ArrayStream> numbers_;
  std::optional<ArrayStream> offsets_;
  std::optional<ArrayStream> bytes_;
  uint64_t at_ = 0;
  uint64_t size_ = 0;
  std::string joined_;
};

ColumnReader::ColumnReader(const ShardReader& shard, std::string_view name,
                           uint64_t first_document) {
  const std::vector<std::string> names = shard.field_names();
  const auto column = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
  if (column == names.size()) return;
  streams_ =
      std::make_unique<Streams>(*shard.file_, column, shard.entry().documents, first_document);
}

ColumnReader::ColumnReader(ColumnReader&& other) noexcept = default;
ColumnReader& ColumnReader::operator=(ColumnReader&& other) noexcept = default;
ColumnReader::~ColumnReader() = default;

KeptValue ColumnReader::next() { return streams_ ? streams_->next(true) : KeptValue(); }

std::pair<KeptValue, uint64_t> ColumnReader::skip_next() {
  if (!streams_) return {};
  const uint64_t start = streams_->text_position();
  const KeptValue value = streams_->next(false);
  return {value, streams_->text_position() - start};
}

void ColumnReader::check(const ShardReader& shard) {
  for (const std::string& name : shard.field_names()) {
    const ColumnReader column(shard, name);
    for (uint64_t left = shard.entry().documents; left > 0; --left) column.streams_->next(false);
  }
}

}  // namespace tokenmill
