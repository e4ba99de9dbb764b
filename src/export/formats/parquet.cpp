// A folder for datasets.load_dataset: a row for each sequence, with input_ids, labels if there are
// masks, and the kept fields or for packed rows seq_lengths.

#include <algorithm>
#include <cstring>

#include "core/plugin.hpp"
#include "export/folder_export.hpp"
#include "export/formats/parquet_plugin.hpp"
#include "storage/buffered_file.hpp"

namespace tokenmill {
namespace {

constexpr int32_t kIgnoredLabel = -100;
// As Arrow holds them. A fixed size keeps the files the same under any memory limit.
constexpr uint64_t kRowGroupBytes = 4 * kMiB;
constexpr uint64_t kArrowLibraries = 40 * kMiB;

ParquetColumns parquet_columns(const ExportJob& job) {
  ParquetColumns columns{{"input_ids"}, {}};
  if (job.sources.has_masks()) columns.lists.emplace_back("labels");
  if (job.options.pack) columns.lists.emplace_back("seq_lengths");
  const std::vector<std::string> names = column_names(job, {"input_ids", "labels", "seq_lengths"});
  for (size_t i = 0; i < names.size(); ++i) {
    const bool is_json = job.fields.types[i] == KeptValue::Type::json;
    columns.scalars.push_back({names[i], is_json ? KeptValue::Type::string : job.fields.types[i]});
  }
  return columns;
}

class ParquetPieceWriter final : public PieceWriter {
 public:
  ParquetPieceWriter(const ExportJob& job, const ParquetColumns& columns, CreateParquet create,
                     const std::string& stem)
      : job_(job), file_(stem + ".parquet") {
    create(
        columns, [this](std::string_view bytes) { file_.add(bytes); }, writer_);
  }

  void add_ids(std::string_view ids) override { append_ids(ids, job_.sources.id_bytes(), ids_); }

  void add_mask(std::string_view mask) override {
    for (const char is_trained : mask)
      labels_.push_back(is_trained != 0 ? ids_[labels_.size()] : kIgnoredLabel);
  }

  void add_fields(std::span<const KeptValue> values) override {
    for (size_t i = 0; i < values.size(); ++i) {
      KeptValue value = values[i];
      std::string json;
      if (value.type != KeptValue::Type::null && job_.fields.types[i] == KeptValue::Type::json) {
        json = value.to_json();
        value = {KeptValue::Type::string, 0, json};
      } else if (value.type == KeptValue::Type::integer &&
                 job_.fields.types[i] == KeptValue::Type::real) {
        value = KeptValue::of_real(static_cast<double>(static_cast<int64_t>(value.bits)));
      }
      writer_->add_scalar(i, value);
      held_bytes_ += sizeof(uint64_t) + value.text.size();
    }
  }

  // In a packed row, the document before must not learn to predict this one's first token.
  void end_document(uint64_t tokens) override {
    if (!job_.options.pack) return;
    lengths_.push_back(narrow<int32_t>(tokens));
    if (!labels_.empty() && tokens > 0) labels_[labels_.size() - tokens] = kIgnoredLabel;
  }

  void end_sequence() override {
    writer_->add_list(0, ids_);
    if (job_.sources.has_masks()) writer_->add_list(1, labels_);
    if (job_.options.pack) writer_->add_list(job_.sources.has_masks() ? 2 : 1, lengths_);
    held_bytes_ += (ids_.size() + labels_.size() + lengths_.size() + 2) * sizeof(int32_t);
    ids_.clear();
    labels_.clear();
    lengths_.clear();
    if (held_bytes_ >= kRowGroupBytes) end_row_group();
  }

  void commit() override {
    if (held_bytes_ > 0) end_row_group();
    writer_->close();
    file_.commit();
  }

 private:
  void end_row_group() {
    writer_->end_row_group();
    held_bytes_ = 0;
  }

  const ExportJob& job_;
  BufferedFile file_;
  std::unique_ptr<ParquetWriter> writer_;
  std::vector<int32_t> ids_;
  std::vector<int32_t> labels_;
  std::vector<int32_t> lengths_;
  uint64_t held_bytes_ = 0;
};

// A row group is held in growing arrays, as levels, as a page, and compressed.
uint64_t memory_for_rows(uint64_t row_bytes) {
  return kArrowLibraries + 6 * kRowGroupBytes + 10 * row_bytes;
}

// The footer grows with the row groups.
uint64_t memory_to_write(const ExportJob& job, const ParquetColumns& columns, Amount largest) {
  const uint64_t per_token = columns.lists.size() * sizeof(int32_t);
  const uint64_t row =
      job.options.pack.value_or(job.longest_document()) * per_token + 2 * job.fields.most_bytes;
  const uint64_t values = job.fields.mean_bytes + sizeof(uint64_t) * (columns.scalars.size() + 1);
  const uint64_t groups =
      (largest.tokens * per_token + largest.documents * values) / kRowGroupBytes;
  return memory_for_rows(row) + groups * (columns.lists.size() + columns.scalars.size()) * 2 * kKiB;
}

}  // namespace

uint64_t expected_parquet_memory(const ExportOptions& options) {
  constexpr uint64_t kIdAndLabel = 2 * sizeof(int32_t);
  return memory_for_rows(options.pack.value_or(0) * kIdAndLabel);
}

std::string export_parquet(ExportJob& job) {
  const ParquetColumns columns = parquet_columns(job);
  CreateParquet create = nullptr;
  const auto prepare = [&](std::span<const Amount> pieces) {
    job.reserve_memory(
        memory_to_write(job, columns, std::ranges::max(pieces, {}, &Amount::tokens)));
    job.world.together([&] {
      create = reinterpret_cast<CreateParquet>(function_in_plugin(
          TOKENMILL_PARQUET_PLUGIN, "tokenmill_create_parquet", "the export is Parquet"));
    });
  };
  return export_folder(job, {.extension = ".parquet",
                             .prepare = prepare,
                             .open = [&](const std::string& stem, Amount /*amount*/) {
                               return std::make_unique<ParquetPieceWriter>(job, columns, create,
                                                                           stem);
                             }});
}

}  // namespace tokenmill
