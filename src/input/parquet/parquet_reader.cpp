#include "input/parquet/parquet_reader.hpp"

#include <algorithm>
#include <atomic>

#include "core/plugin.hpp"
#include "core/utf8.hpp"

namespace tokenmill {
namespace {

// The pages of Arrow's libraries that reading touches, with room to spare.
constexpr uint64_t kLibraryMemory = 28 * kMiB;

std::atomic<bool>& has_loaded_arrow() {
  static std::atomic<bool> loaded = false;  // As the process itself, which never unloads it.
  return loaded;
}

OpenParquet load_module(const std::string& path) {
  static void* const open =
      function_in_plugin(TOKENMILL_PARQUET_PLUGIN, "tokenmill_open_parquet", path + " is Parquet");
  has_loaded_arrow() = true;
  return reinterpret_cast<OpenParquet>(open);
}

std::string parquet_fault(const std::domain_error& error) {
  const std::string_view what = error.what();
  return "Parquet: " + printable(trimmed(what.substr(0, std::min<size_t>(what.find('\n'), 200))));
}

}  // namespace

uint64_t ParquetReader::resident_libraries() { return has_loaded_arrow() ? kLibraryMemory : 0; }

InputShape ParquetReader::read_footer(const std::string& path) {
  ReadMemory& memory = context_.memory;
  const auto claim = [&memory, path](uint64_t bytes) {
    const uint64_t total = kLibraryMemory + bytes;
    if (total <= memory.for_file()) return;
    // Pages differ in size, so the limit that is named leaves room for a larger one.
    memory.take_for_file(total <= memory.share() ? total : total + 2 * bytes + 8 * kMiB,
                         path + ": reading Parquet");
  };
  claim(0);
  InputShape shape;
  shape.format = Format::parquet;
  try {
    const auto read = [this](uint64_t offset, std::span<char> buffer) {
      context_.window.read_at(offset, buffer);
    };
    load_module(path)({context_.window.size(), read, claim}, file_);
    group_starts_ = file_->group_starts();
    shape.rows = group_starts_.back();
    const TextPattern& pattern = context_.options.text;
    const std::vector<std::string>& keys = context_.options.keys;
    if (shape.rows > 0) {
      shape.weight =
          std::max(shape.rows, keys.empty() ? file_->select(pattern.fields, !pattern.is_one_field())
                                            : file_->select_object(keys));
    }
  } catch (const std::invalid_argument& error) {
    throw Error("{}: {}", path, printable(error.what()));
  } catch (const std::domain_error& error) {
    context_.window.mark_damaged(parquet_fault(error));
  }
  footer_extents_ = context_.log.open_extents();
  next_ = group_end_ = 0;
  return shape;
}

void ParquetReader::open(uint64_t begin, uint64_t end) {
  begin_ = begin;
  end_ = std::min(end, group_starts_.back());
  if (begin < group_end_) return;
  next_ = group_end_ =
      *std::prev(std::upper_bound(group_starts_.begin(), group_starts_.end(), begin));
}

// Rows before the part are decoded too, so that damage is met at the same row wherever it starts.
bool ParquetReader::next(Record& record) {
  while (next_ < end_) {
    const uint64_t row = next_++;
    record.position = {context_.window.input(), row};
    try {
      if (row == group_end_) {
        const auto end = std::upper_bound(group_starts_.begin(), group_starts_.end(), row);
        group_end_ = *end;
        context_.log.close(footer_extents_);
        file_->open_group(static_cast<size_t>(end - group_starts_.begin()) - 1);
      }
      const std::span<const ParquetFile::Value> values = file_->next_row();
      if (row >= begin_) take_text(values, record);
    } catch (const std::invalid_argument& error) {
      throw Error("{}: {}", context_.window.describe(row), error.what());
    } catch (const std::domain_error& error) {
      next_ = group_end_;
      if (row >= begin_) {
        record.reject(Drop("damaged"), fmt::format("rows {} to {} are lost; {}", row, next_ - 1,
                                                   parquet_fault(error)));
      }
    }
    if (row >= begin_) return true;
  }
  return false;
}

void ParquetReader::take_text(std::span<const ParquetFile::Value> values, Record& record) {
  using Kind = ParquetFile::Value::Kind;
  context_.maker.join(record, [&](size_t field) -> std::optional<std::string_view> {
    const auto& [kind, text] = values[field];
    if (text.size() > context_.options.max_record_size) {
      context_.maker.reject_too_large(record);
    } else if (kind == Kind::text) {
      return context_.maker.decode(text, record);
    } else if (kind == Kind::missing) {
      record.reject(
          Drop("missing_field"),
          fmt::format("no field \"{}\", since its list is too short; give --field another",
                      context_.options.text.fields[field]));
    }
    return {};
  });
}

}  // namespace tokenmill
