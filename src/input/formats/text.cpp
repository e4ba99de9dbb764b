#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/failed_download.hpp"
#include "core/utf8.hpp"
#include "input/formats/format_reader.hpp"
#include "input/text/text_splitter.hpp"
#include "storage/url.hpp"

namespace tokenmill {
namespace {

/// Plain text: each piece is a record.
class TextReader final : public FormatReader {
 public:
  explicit TextReader(ReadContext& context)
      : context_(context),
        lookback_(context.inputs, context.log, 0, context.task),
        splitter_(context.window, lookback_, context.options, context.memory) {}

  bool start(const FileHead& file, InputShape& shape) override;
  [[nodiscard]] std::optional<std::string> warning(const FileHead& file) const override;

  void open(uint64_t begin, uint64_t end) override {
    splitter_.open(begin, end);
    owes_document_ = begin == 0 && context_.options.unit == DocumentUnit::file;
  }
  bool next(Record& record) override;
  void shrink() override;

  [[nodiscard]] bool has_bookmarks() const override { return true; }
  bool save(Bookmark& mark) const override { return splitter_.save(mark); }
  void restore(Bookmark& mark) override { splitter_.restore(mark); }

 private:
  std::string_view bytes_of(const TextSpan& piece);
  void apply_pattern(Record& record);
  [[nodiscard]] bool is_the_text(size_t extra_field) const {
    return is_same_in_any_case(context_.extra.paths()[extra_field], kDefaultField);
  }

  ReadContext& context_;
  Window lookback_;
  TextSplitter splitter_;
  std::string cleaned_;
  bool owes_document_ = false;  // With --document file, a file that unpacks to nothing is a record.
};

bool TextReader::start(const FileHead& file, InputShape& /*shape*/) {
  const ReadOptions& options = context_.options;
  if (file.head.empty()) return true;
  if (!options.keys.empty()) {
    throw Error("{} is plain text, and --template reads records; leave out one or the other",
                file.path);
  }
  context_.extra.set_schema(file.path, R"("text")",
                            [&](size_t field) { return is_the_text(field); });
  for (const std::string& field : options.text.fields) {
    if (options.text.is_one_field() || is_same_in_any_case(field, kDefaultField)) continue;
    throw Error(
        "{} is plain text, whose only field is {{text}}, and --text-pattern has {{{}}}; leave out "
        "the file or that field",
        file.path, field);
  }
  return true;
}

// The pattern goes around the whole document, so a piece gets only the end of it that it has.
void TextReader::apply_pattern(Record& record) {
  const TextPattern& pattern = context_.options.text;
  const std::string_view text = std::exchange(record.text, {});
  if (!record.follows_cut && !record.precedes_cut) {
    return context_.maker.join(record, [&](size_t /*field*/) { return std::optional(text); });
  }
  if (pattern.fields.size() > 1) {
    throw Error(
        "{}: the document is cut for its length, so --text-pattern cannot repeat it; raise "
        "--cut-text-at",
        context_.window.describe(record.position.offset));
  }
  context_.maker.join_piece(record, text);
}

bool TextReader::next(Record& record) {
  const Window& window = context_.window;
  const std::optional<TextSpan> piece = splitter_.next();
  if (std::exchange(owes_document_, false) && window.size() == 0 && !window.damage()) {
    record.position = {window.input(), 0};
    return true;
  }
  if (!piece || (window.damage() && piece->end == window.size())) return false;

  record.position = {window.input(), piece->begin};
  record.follows_cut = piece->follows_cut;
  record.precedes_cut = piece->precedes_cut;
  if (const uint64_t size = piece->end - piece->begin; size > Window::kOrdinaryRecord) {
    context_.maker.charge(record, TextSplitter::kCopies * size, size);
  }
  record.text = context_.maker.decode(bytes_of(*piece), record).value_or("");
  if (context_.extra.is_used()) context_.extra.begin(record);
  for (size_t field = 0; field < context_.extra.paths().size() && !record.drop; ++field) {
    if (is_the_text(field)) context_.extra.set_text(field, record.text, record);
  }
  if (!context_.options.text.is_one_field() && !record.drop) apply_pattern(record);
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
  if (const std::string_view rest = skip_bom(text, 1);
      rest.size() < text.size() &&
      (piece.begin == 0 || window.view(piece.begin - 1).front() == '\n')) {
    text = rest;
  }
  if (unit == DocumentUnit::line) return text;

  if (has_bytes_beside_text(text)) {
    cleaned_.clear();
    cleaned_.reserve(text.size());
    append_text(text, cleaned_);
    text = cleaned_;
  }
  // A paragraph is a run of lines, so a lone line end at either edge of the file is outside it.
  if (unit == DocumentUnit::paragraph) {
    if (piece.begin == 0 && text.starts_with('\n')) text.remove_prefix(1);
    if (piece.end == window.size() && text.ends_with('\n')) text.remove_suffix(1);
  }
  return text;
}

// Most lines are about as long as the longest, and stop in the middle of a sentence.
bool looks_wrapped(std::string_view head) {
  std::vector<size_t> open_lengths;
  size_t lines = 0;
  for (size_t end = 0; (end = head.find('\n')) != std::string_view::npos;
       head.remove_prefix(end + 1)) {
    const std::string_view line = trimmed(head.substr(0, end));
    if (line.empty()) continue;
    ++lines;
    if (std::string_view(".!?\"')").find(line.back()) != std::string_view::npos) continue;
    open_lengths.push_back(line.size() - static_cast<size_t>(std::count_if(line.begin(), line.end(),
                                                                           is_continuation)));
  }
  if (open_lengths.size() < 8) return false;
  std::sort(open_lengths.begin(), open_lengths.end());
  const size_t width = open_lengths[open_lengths.size() * 9 / 10];
  const auto full = std::count_if(open_lengths.begin(), open_lengths.end(), [&](size_t length) {
    return length + 12 >= width && length <= width + 4;
  });
  return width >= 50 && width <= 120 && 2 * static_cast<size_t>(full) > lines;
}

// The last line of the head may be cut short.
bool lists_urls(std::string_view head) {
  for (size_t end = head.find('\n'); is_url_text(head); end = head.find('\n')) {
    head = end == head.npos ? "" : trimmed(head.substr(end));
    if (head.size() < std::string_view("hf://datasets/").size()) return true;
  }
  return false;
}

std::optional<std::string> TextReader::warning(const FileHead& file) const {
  if (file.head.empty() && !file.is_packed &&
      (file.is_named_packed || (file.named != nullptr && file.named->has_signature != nullptr))) {
    return fmt::format("warning: {} has no bytes at all; its download may have failed", file.path);
  }
  if (file.named == &kTextFormat && context_.options.format == nullptr && is_web_page(file.head)) {
    return fmt::format(
        "warning: {} is a web page, and is read with its markup; its download may have failed",
        file.path);
  }
  if (lists_urls(file.text())) {
    return fmt::format(
        "warning: {0} is a list of URLs, and is tokenized as text; to read what it lists, give "
        "@{0}",
        file.path);
  }
  const DocumentUnit unit = context_.options.unit;
  const bool by_line = unit == DocumentUnit::line;
  if ((by_line || unit == DocumentUnit::paragraph) &&
      file.head.find('\n') == std::string_view::npos &&
      file.head.find('\r') < saturating_sub(file.head.size(), 1)) {
    return fmt::format(
        "warning: {} ends lines with CR alone, and only LF ends a line; "
        R"(use --separator '\r' to part it there)",
        file.path);
  }
  if (!by_line || !looks_wrapped(file.head)) return {};
  return fmt::format(
      "warning: {} looks like wrapped prose, and each of its lines becomes a document; you may "
      "want --document paragraph or file",
      file.path);
}

// --document and --separator ask for plain text, but a folder may also hold JSON Lines.
Evidence evidence_of_text(const FileHead& file, const ReadOptions& options) {
  const bool is_asked_for = options.unit != DocumentUnit::line && file.named != &kJsonlFormat;
  return is_asked_for ? Evidence::option : Evidence::fallback;
}

}  // namespace

constinit const InputFormat kTextFormat{.name = "text",
                                        .title = "plain text",
                                        .extensions = ".txt .text .md",
                                        .options = "document separator cut-text-at encoding",
                                        .evidence = evidence_of_text,
                                        .make_reader = make_format_reader<TextReader>};

}  // namespace tokenmill
