#include "input/text_reader.hpp"

#include "core/utf8.hpp"

namespace tokenmill {

bool TextReader::next(Record& record) {
  const Window& window = context_.window;
  const std::optional<TextSpan> piece = splitter_.next();
  if (!piece || (window.damage() && piece->end == window.size())) return false;

  record.position = {window.input(), piece->begin};
  record.follows_cut = piece->follows_cut;
  record.precedes_cut = piece->precedes_cut;
  if (const uint64_t size = piece->end - piece->begin; size > Window::kOrdinaryRecord) {
    context_.maker.charge(record, TextSplitter::kCopies * size, size);
  }
  record.text = context_.maker.decode(bytes_of(*piece), record).value_or("");
  return true;
}

void TextReader::shrink() {
  context_.window.shrink(splitter_.keep());
  std::string().swap(cleaned_);
}

std::string_view TextReader::bytes_of(const TextSpan& piece) {
  const Window& window = context_.window;
  const DocumentUnit unit = context_.options.unit;
  std::string_view text = window.view(piece.begin, piece.end);
  if (text.starts_with(kByteOrderMark) &&
      (piece.begin == 0 || window.view(piece.begin - 1).front() == '\n')) {
    text.remove_prefix(kByteOrderMark.size());
  }
  if (unit == DocumentUnit::line) return text;

  cleaned_.clear();
  cleaned_.reserve(text.size());
  append_text(text, cleaned_);
  text = cleaned_;
  // A paragraph is a run of lines, so a lone line end at either edge of the file is outside it.
  if (unit == DocumentUnit::paragraph) {
    if (piece.begin == 0 && text.starts_with('\n')) text.remove_prefix(1);
    if (piece.end == window.size() && text.ends_with('\n')) text.remove_suffix(1);
  }
  return text;
}

}  // namespace tokenmill
