#include "dataset/column_writer.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "core/pages.hpp"
#include "dataset/hdf5_file.hpp"

namespace tokenmill {

// Grows by remapping its pages, so it never holds two copies as a vector would.
class ColumnWriter::GrowingArray {
 public:
  void append(std::string_view bytes) {
    if (size_ + bytes.size() > pages_.size()) {
      pages_.resize(std::max(2 * pages_.size(), round_up(size_ + bytes.size(), kFirstSize)));
    }
    size_ += bytes.copy(pages_.data() + size_, bytes.size());
  }

  template <class T>
  void push(T value) {
    append(bytes_of(std::span(&value, 1)));
  }

  [[nodiscard]] std::string_view bytes() const { return {pages_.data(), size_}; }

 private:
  static constexpr size_t kFirstSize = 64 * kKiB;

  Pages pages_{kFirstSize};
  size_t size_ = 0;
};

struct ColumnWriter::Column {
  Column() { offsets.push(uint64_t{0}); }

  GrowingArray types;
  GrowingArray numbers;
  GrowingArray offsets;
  GrowingArray text;
  bool has_numbers = false;
  bool has_text = false;
};

ColumnWriter::ColumnWriter(std::span<const std::string> names)
    : names_(names), columns_(names.size()) {}

ColumnWriter::~ColumnWriter() = default;

uint64_t ColumnWriter::memory_for(std::span<const KeptValue> values) {
  uint64_t bytes = 0;
  for (const KeptValue& value : values) bytes += 1 + 2 * sizeof(uint64_t) + value.text.size();
  return bytes;
}

void ColumnWriter::add(std::span<const KeptValue> values) {
  if (values.size() != columns_.size()) {
    throw Error("a document has {} for {}", format_count(values.size(), "value"),
                format_count(columns_.size(), "kept field"));
  }
  for (size_t i = 0; i < values.size(); ++i) {
    Column& column = columns_[i];
    column.types.push(values[i].type);
    column.numbers.push(values[i].bits);
    column.text.append(values[i].text);
    column.offsets.push(uint64_t{column.text.bytes().size()});
    column.has_numbers = column.has_numbers || values[i].has_bits();
    column.has_text = column.has_text || values[i].has_text();
  }
  memory_ += memory_for(values);
}

void ColumnWriter::write(Hdf5File& shard) const {
  shard.write_strings(kColumnNamesArray, names_);
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    shard.write_array({column_array(i, "types"), column.types.bytes(), 1});
    if (column.has_numbers) {
      shard.write_array({column_array(i, "numbers"), column.numbers.bytes(), sizeof(uint64_t)});
    }
    if (!column.has_text) continue;
    shard.write_array({column_array(i, "offsets"), column.offsets.bytes(), sizeof(uint64_t)});
    shard.write_array({column_array(i, "bytes"), column.text.bytes(), 1});
  }
}

}  // namespace tokenmill
