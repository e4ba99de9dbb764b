#include "text_reader.hpp"

#include <algorithm>
#include <utility>

namespace tokenmill {
namespace {

// A piece is held as read, and again without the bytes that are not text.
constexpr uint64_t kCopies = 2;

}  // namespace

TextReader::TextReader(Window& window, Window& lookback, const ReadOptions& options,
                       uint64_t memory)
    : window_(window),
      unit_(options.unit),
      most_held_(std::max(Window::kOrdinaryRecord, memory / kCopies)),
      splitter_(window, lookback, options, most_held_) {}

bool TextReader::next(Record& record) {
  if (std::exchange(swollen_, false)) {
    window_.shrink(splitter_.keep());
    std::string().swap(cleaned_);
    trim_heap();
  }
  const std::optional<Piece> piece = splitter_.next();
  if (!piece) return false;

  const uint64_t size = piece->end - piece->begin;
  if (size > most_held_) {
    throw MemoryShortage(
        fmt::format("{}: a text of {}", window_.describe(piece->begin), format_size(size)),
        kCopies * size, size);
  }
  swollen_ = size > Window::kOrdinaryRecord;
  record.memory = swollen_ ? kCopies * size : 0;
  record.position = {window_.input(), piece->begin};
  record.follows_cut = piece->follows_cut;
  record.precedes_cut = piece->precedes_cut;
  const std::string_view bytes = window_.view(piece->begin, piece->end);
  if (is_valid_utf8(bytes)) {
    record.text = text_of(*piece);
  } else {
    reject_invalid_utf8(bytes, record);
  }
  return true;
}

std::string_view TextReader::text_of(const Piece& piece) {
  std::string_view text = window_.view(piece.begin, piece.end);
  if (text.starts_with(kByteOrderMark) &&
      (piece.begin == 0 || window_.view(piece.begin - 1).front() == '\n')) {
    text.remove_prefix(kByteOrderMark.size());
  }
  if (unit_ == DocumentUnit::line) return text;

  cleaned_.clear();
  cleaned_.reserve(text.size());
  append_text(text, cleaned_);
  text = cleaned_;
  // A paragraph is a run of lines, so a lone line end at either edge of the file is outside it.
  if (unit_ == DocumentUnit::paragraph) {
    if (piece.begin == 0 && text.starts_with('\n')) text.remove_prefix(1);
    if (piece.end == window_.file_size() && text.ends_with('\n')) text.remove_suffix(1);
  }
  return text;
}

}  // namespace tokenmill
