#include <arrow/ipc/reader.h>

#include "arrow/array_values.hpp"
#include "arrow/arrow_host.hpp"

namespace tokenmill {
namespace {

// The host's bytes, in order. It remembers its last large read, which is the body of a batch.
class HostStream final : public arrow::io::InputStream {
 public:
  HostStream(const ArrowStreamHost& host, Calls& calls, arrow::MemoryPool& pool)
      : read_(host.read), calls_(calls), pool_(pool), at_(host.offset) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return static_cast<int64_t>(at_); }

  arrow::Result<int64_t> Read(int64_t wanted, void* out) override {
    size_t count = 0;
    ARROW_RETURN_NOT_OK(calls_.run([&] {
      count = read_({static_cast<char*>(out), static_cast<size_t>(wanted)});
    }));
    at_ += count;
    return static_cast<int64_t>(count);
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t wanted) override {
    constexpr int64_t kMaxBody = int64_t{1} << 40U;
    if (wanted < 0 || wanted > kMaxBody) return arrow::Status::Invalid("a length is wrong");
    ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::Buffer> buffer,
                          arrow::AllocateBuffer(wanted, &pool_));
    last_offset_ = at_;
    ARROW_ASSIGN_OR_RAISE(const int64_t count, Read(wanted, buffer->mutable_data()));
    last_ = buffer;
    return count == wanted ? buffer : arrow::SliceBuffer(buffer, 0, count);
  }

  /// Unset if the value was decompressed, or is of a dictionary.
  [[nodiscard]] std::optional<FilePlace> place_of(std::string_view value) const {
    const std::shared_ptr<arrow::Buffer> body = last_.lock();
    if (!body) return {};
    const uint64_t start = reinterpret_cast<uintptr_t>(value.data()) - body->address();
    if (start >= static_cast<uint64_t>(body->size())) return {};
    return FilePlace{last_offset_ + start, value.size()};
  }

 private:
  std::function<size_t(std::span<char>)> read_;
  Calls& calls_;
  arrow::MemoryPool& pool_;
  uint64_t at_;
  std::weak_ptr<arrow::Buffer> last_;
  uint64_t last_offset_ = 0;
};

class IpcStream final : public ArrowStream {
 public:
  explicit IpcStream(const ArrowStreamHost& host)
      : calls_({0, {}, host.claim, host.wants_spans}), input_(host, calls_, pool_) {
    calls_.guarded([&] {
      arrow::ipc::IpcReadOptions options;
      options.memory_pool = &pool_;
      options.use_threads = false;
      auto opened = arrow::ipc::RecordBatchStreamReader::Open(&input_, options);
      check(opened.status());
      reader_ = *std::move(opened);
      schema_ = reader_->schema();
    });
  }

  Column schema() override {
    Column top{"", FieldValue::Type::object, "", {}};
    for (const auto& field : schema_->fields())
      top.children.push_back(column_of(field->name(), *field->type()));
    return top;
  }

  void select_columns(std::span<const ColumnUse> uses) override {
    uses_.assign(uses.begin(), uses.end());
  }

  // Arrow trusts a batch's offsets, so those of the columns that are read are checked first.
  std::optional<uint64_t> next_batch() override {
    columns_.clear();
    std::shared_ptr<arrow::RecordBatch> batch;
    calls_.guarded([&] {
      check(reader_->ReadNext(&batch));
      if (!batch) return;
      check(batch->Validate());
      if (batch->num_rows() > int64_t{1} << 40U)
        throw std::domain_error("a count of rows is wrong");
      for (int number = 0; number < batch->num_columns(); ++number) {
        const bool is_read = uses_.at(static_cast<size_t>(number)) != ColumnUse::unread;
        columns_.push_back(is_read ? batch->column(number) : nullptr);
        if (is_read) check(columns_.back()->ValidateFull());
      }
    });
    return batch ? std::optional(static_cast<uint64_t>(batch->num_rows())) : std::nullopt;
  }

  RowSize read_row(uint64_t row, FieldTree& tree, std::vector<SourceSpan>& spans) override {
    constexpr size_t kShortestImage = 26;
    tree.clear();
    spans.clear();
    tree.root.type = FieldValue::Type::object;
    RowSize size;
    ArrayValue::Context context{tree, ColumnUse::read, [&](std::string_view text) {
                                  size = {size.bytes + text.size() + 1, size.values + 1};
                                  claim_for(size.values);
                                  if (!calls_.host.wants_spans || text.size() < kShortestImage)
                                    return;
                                  if (const auto place = input_.place_of(text))
                                    spans.push_back({text, *place});
                                }};
    calls_.guarded([&] {
      for (size_t number = 0; number < columns_.size(); ++number) {
        context.use = uses_[number];
        FieldValue& member = tree.root.items.emplace_back(
            columns_[number]
                ? ArrayValue::read(*columns_[number], static_cast<int64_t>(row), context)
                : FieldValue{FieldValue::Type::unread});
        member.key = schema_->field(static_cast<int>(number))->name();
        member.is_padding = member.type == FieldValue::Type::null;
      }
    });
    return size;
  }

 private:
  static void check(const arrow::Status& status) {
    if (!status.ok()) throw std::domain_error(status.message());
  }

  // The claim stays at the size of the largest row so far.
  void claim_for(uint64_t values) {
    const auto bytes = static_cast<int64_t>(2 * FieldTree::kMemoryPerValue * values);
    if (bytes <= pool_.outside) return;
    pool_.outside = bytes;
    check(pool_.claim(0));
  }

  Calls calls_;
  ClaimingPool pool_{calls_};
  HostStream input_;
  std::shared_ptr<arrow::ipc::RecordBatchStreamReader> reader_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<ColumnUse> uses_;
  std::vector<std::shared_ptr<arrow::Array>> columns_;  // Null for those that are not read.
};

}  // namespace
}  // namespace tokenmill

extern "C" void tokenmill_open_arrow(const tokenmill::ArrowStreamHost& host,
                                     std::unique_ptr<tokenmill::ArrowStream>& stream) {
  stream = std::make_unique<tokenmill::IpcStream>(host);
}
