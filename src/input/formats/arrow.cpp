#include <memory>
#include <stdexcept>

#include "input/columnar/columns.hpp"
#include "input/columnar/typed_rows.hpp"
#include "input/formats/detection.hpp"
#include "input/plugins.hpp"

namespace tokenmill {
namespace {

constexpr std::string_view kFileMagic = "ARROW1";
constexpr std::string_view kContinuation = "\xFF\xFF\xFF\xFF";

/// Arrow's IPC stream, as `save_to_disk` writes it, and its file format (Feather), which is a
/// stream between a magic and a footer. Each row is a record. It reads from the start, a batch at a
/// time.
///
/// The positions of a batch's rows are spread over its bytes. A document's origin is its row.
class ArrowReader final : public FormatReader {
 public:
  explicit ArrowReader(ReadContext& context) : context_(context), rows_(context) {}

  bool start(const FileHead& file, InputShape& shape) override;
  void open(uint64_t begin, uint64_t /*end*/) override { begin_ = begin; }
  bool next(Record& record) override;
  void shrink() override { rows_.shrink(); }

  void close() override {
    rows_.tree().clear();
    stream_.reset();
  }

 private:
  void open_stream(const FileHead& file);
  bool next_batch();
  void check_end();

  ReadContext& context_;
  TypedRows rows_;
  std::unique_ptr<ArrowStream> stream_;
  InnerOrigin origin_;
  bool has_footer_ = false;
  bool has_met_end_ = false;
  uint64_t begin_ = 0;
  uint64_t read_ = 0;  // The offset of the next byte of the content.
  uint64_t batch_start_ = 0;
  uint64_t batch_span_ = 0;
  uint64_t batch_rows_ = 0;
  uint64_t row_ = 0;  // In the batch.
  uint64_t rows_before_ = 0;
};

void ArrowReader::open_stream(const FileHead& file) {
  const std::string path(file.path);
  has_footer_ = file.head.starts_with(kFileMagic);
  // Writers pad the magic to 8 or to 64 bytes.
  read_ = has_footer_
              ? std::min<size_t>(file.head.find_first_not_of('\0', kFileMagic.size()), 64) / 8 * 8
              : 0;
  has_met_end_ = false;
  batch_start_ = batch_span_ = batch_rows_ = row_ = rows_before_ = 0;
  origin_ = {.path = path, .key = context_.window.input(), .counts_rows = true};
  const auto read = [this](std::span<char> buffer) {
    const size_t count = context_.window.copy(read_, buffer);
    has_met_end_ = has_met_end_ || count < buffer.size();
    read_ += count;
    return count;
  };
  const ArrowStreamHost host{read_, read, rows_.make_claim(path + ": reading Arrow"),
                             context_.gives_spans()};
  static const auto open = reinterpret_cast<OpenArrow>(
      load_input_plugin(InputPlugin::arrow, "tokenmill_open_arrow", path + " is Arrow"));
  open(host, stream_);
}

bool ArrowReader::start(const FileHead& file, InputShape& shape) {
  const ReadOptions& options = context_.options;
  shape.is_sequential = true;
  try {
    open_stream(file);
    const Column schema = stream_->schema();
    if (options.keys.empty()) find_scalars(schema, options.text);  // It refuses a wrong field.
    rows_.find_extra(schema, file.path);
    stream_->select_columns(rows_.top_columns(schema));
  } catch (const std::invalid_argument& error) {
    throw Error("{}: {}", file.path, printable(error.what()));
  } catch (const std::domain_error& error) {
    context_.window.mark_damaged(describe_fault("Arrow", error));
  }
  return !context_.window.damage();
}

// The library takes the end of the bytes for the end of the stream.
void ArrowReader::check_end() {
  Window& window = context_.window;
  if (has_met_end_) return window.mark_damaged("it has no end marker, so it is cut short");
  const bool has_more = window.reach(read_, read_ + 1);
  if (has_more && !has_footer_)
    return window.mark_damaged("more follows the end of its Arrow stream");
  if (!has_footer_) return;
  while (window.reach(saturating_sub(window.end(), kFileMagic.size()), window.end() + 1)) continue;
  if (!has_more || !window.view(window.end() - std::min<uint64_t>(window.held(), kFileMagic.size()))
                        .ends_with(kFileMagic)) {
    window.mark_damaged("it has no footer, so it is cut short");
  }
}

bool ArrowReader::next_batch() {
  const uint64_t before = read_;
  const std::optional<uint64_t> rows = stream_->next_batch();
  if (!rows) {
    check_end();
    return false;
  }
  batch_start_ += batch_span_;
  rows_before_ += std::exchange(batch_rows_, *rows);
  batch_span_ = std::max(read_ - before, batch_rows_);
  row_ = batch_start_ + batch_span_ <= begin_ ? batch_rows_ : 0;
  return true;
}

bool ArrowReader::next(Record& record) {
  try {
    while (row_ < batch_rows_ || next_batch()) {
      if (row_ == batch_rows_) continue;
      const uint64_t row = row_++;
      record.position = {context_.window.input(), batch_start_ + row * (batch_span_ / batch_rows_)};
      if (record.position.offset < begin_) continue;
      origin_.offset = rows_before_ + row;
      record.inner = &origin_;
      rows_.take_tree(stream_->read_row(row, rows_.tree(), record.spans), record);
      return true;
    }
  } catch (const std::domain_error& error) {
    context_.window.mark_damaged(has_met_end_ ? "its Arrow data is cut short"
                                              : describe_fault("Arrow", error));
  }
  return false;
}

// In a stream, the marker is followed by the schema's length, which is a multiple of 8.
bool starts_as_arrow(std::string_view head) {
  if (head.size() < 8) return false;
  if (head.starts_with(kFileMagic)) return head[6] == '\0';
  return head.starts_with(kContinuation) && head[4] % 8 == 0 && head[7] == '\0';
}

}  // namespace

constinit const InputFormat kArrowFormat{.name = "arrow",
                                         .title = "Arrow",
                                         .extensions = ".arrow .arrows .feather",
                                         .options = "field max-record-size",
                                         .has_signature = starts_as_arrow,
                                         .make_reader = make_format_reader<ArrowReader>,
                                         .advised_memory = TypedRows::kAdvisedMemory};

}  // namespace tokenmill
