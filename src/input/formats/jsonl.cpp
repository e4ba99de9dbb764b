#include <algorithm>
#include <utility>

#include "core/utf8.hpp"
#include "input/formats/format_reader.hpp"
#include "input/json/json_field.hpp"
#include "input/json/json_scanner.hpp"
#include "input/json/json_start.hpp"

namespace tokenmill {
namespace {

/// JSON Lines: each line that is not blank is a record.
class JsonlReader final : public FormatReader {
 public:
  explicit JsonlReader(ReadContext& context)
      : context_(context), window_(context.window), field_(context) {}

  bool start(const FileHead& file, InputShape& /*shape*/) override {
    field_.start(file);
    return true;
  }
  void open(uint64_t begin, uint64_t end) override;
  bool next(Record& record) override;
  void shrink() override;

  [[nodiscard]] bool has_bookmarks() const override { return true; }

  // The next reader looks for a line end, at the earliest where the last record has its own.
  bool save(Bookmark& mark) const override {
    const uint64_t from = in_line_ ? next_ : next_ - 1;
    mark.put(from);
    return window_.save(from, mark);
  }

  void restore(Bookmark& mark) override {
    uint64_t from = 0;
    mark.take(from);
    window_.restore(mark);
    next_ = std::max(next_, from);
  }

 private:
  /// The offset of the first line end from `from` on. If there is none before `limit`, one at or
  /// past that, or the end. Bytes from `keep` on stay in the window.
  uint64_t find_line_end(uint64_t from, uint64_t limit, uint64_t keep);
  /// Unset if the record is rejected for its size.
  std::optional<uint64_t> find_long_line_end(uint64_t start, Record& record);
  bool parse(uint64_t start, uint64_t stop, Record& record);

  ReadContext& context_;
  Window& window_;
  JsonField field_;
  uint64_t next_ = 0;
  uint64_t end_ = 0;
  bool in_line_ = false;  // The rest of a line that is not ours to read lies at `next_`.
};

// A line starts at `begin` if the byte before is a line end, so that is where the search starts.
void JsonlReader::open(uint64_t begin, uint64_t end) {
  in_line_ = begin > 0;
  next_ = saturating_sub(begin, 1);
  end_ = end;
  window_.seek(next_);
}

void JsonlReader::shrink() {
  window_.shrink(next_);
  field_.shrink();
}

uint64_t JsonlReader::find_line_end(uint64_t from, uint64_t limit, uint64_t keep) {
  while (from < limit && window_.reach(std::min(keep, from), from + 1)) {
    const size_t found = window_.view(from).find('\n');
    if (found != std::string_view::npos) return from + found;
    from = window_.end();
  }
  return from;
}

bool JsonlReader::next(Record& record) {
  for (;;) {
    if (std::exchange(in_line_, false))
      next_ = find_line_end(next_, end_, Window::kKeepNothing) + 1;
    if (next_ >= end_ || !window_.reach(next_, next_ + 1)) return false;

    const uint64_t start = next_;
    record.position = {window_.input(), start};
    std::optional stop = find_line_end(start, start + Window::kOrdinaryRecord, start);
    if (*stop - start >= Window::kOrdinaryRecord) stop = find_long_line_end(start, record);
    if (!stop) return true;
    next_ = *stop + 1;
    if (parse(start, *stop, record)) return true;
    if (std::exchange(record.memory, 0) > 0) shrink();
  }
}

// Holds the line for as long as it fits. After that it is only measured, to tell a record that is
// too large for any run (a bad record) from one that is too large for this run's memory.
std::optional<uint64_t> JsonlReader::find_long_line_end(uint64_t start, Record& record) {
  JsonScanner scanner;
  uint64_t memory = 0;
  uint64_t stop = start;
  for (bool ended = false;
       !ended && window_.reach(memory <= context_.memory.for_record() ? start : stop, stop + 1);) {
    const std::string_view held = window_.view(stop);
    const std::string_view bytes = held.substr(0, held.find('\n'));
    ended = bytes.size() < held.size();
    for (std::string_view rest = bytes; !rest.empty();) {
      memory -= scanner.memory();
      rest.remove_prefix(scanner.scan(rest));
      memory += scanner.memory();
      if (scanner.is_done()) scanner = {};
    }
    stop += bytes.size();
    if (stop - start > context_.options.max_record_size) {
      next_ = stop;
      in_line_ = true;
      context_.maker.reject_too_large(record);
      shrink();
      return {};
    }
  }
  context_.maker.charge(record, memory, stop - start);
  return stop;
}

bool JsonlReader::parse(uint64_t start, uint64_t stop, Record& record) {
  std::string_view line = window_.view(start, stop);
  if (line.size() > context_.options.max_record_size) {
    context_.maker.reject_too_large(record);
    return true;
  }
  line = skip_bom(line);
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r"), line.size()));
  if (line.empty()) return false;
  context_.note_span(start, stop, record);
  field_.extract(line, record);
  if (stop < window_.size() || !record.drop) return true;

  // A last line with no line end, which stops inside an object, is what a cut-off file has.
  JsonScanner scanner;
  scanner.scan(line);
  if (line.front() != '{' || !scanner.is_open()) return true;
  constexpr const char* kCause = "its last record is cut short";
  // A reader of a later part passes over the line without parsing it, and could not report it.
  if (window_.is_filtered() && !window_.is_member() && !window_.damage()) {
    record.drop = Drop("damaged");
    record.problem = kCause;
    return true;
  }
  window_.mark_damaged(kCause);
  return false;
}

Evidence evidence_of_jsonl(const FileHead& file, const ReadOptions& options) {
  const std::string_view text = file.text();
  if (starts_with_message_list(text, options.keys)) {
    return has_one_value_a_line(text) ? Evidence::content : Evidence::none;
  }
  if (is_json_file(file)) return is_json_lines(text) ? Evidence::content : Evidence::none;
  if (file.named != nullptr) return Evidence::none;
  // The first line may be the tail of a record, as `split` leaves it.
  if (starts_with_json_object(text.substr(text.find('\n') + 1))) return Evidence::guess;
  const auto is_own_name = [](const std::string& field) { return field != kDefaultField; };
  const bool wants_fields =
      !options.keys.empty() || std::ranges::any_of(options.text.fields, is_own_name);
  return wants_fields ? Evidence::guess : Evidence::none;
}

}  // namespace

constinit const InputFormat kJsonlFormat{.name = "jsonl",
                                         .title = "JSON Lines",
                                         .extensions = ".jsonl .ndjson .jsonlines .jl",
                                         .options = "field max-record-size encoding",
                                         .evidence = evidence_of_jsonl,
                                         .make_reader = make_format_reader<JsonlReader>,
                                         .is_schemaless = true};

}  // namespace tokenmill
