#include <utility>

#include "core/utf8.hpp"
#include "input/formats/format_reader.hpp"
#include "input/json/json_field.hpp"
#include "input/json/json_scanner.hpp"
#include "input/json/json_start.hpp"
#include "input/json/records_finder.hpp"

namespace tokenmill {
namespace {

/// JSON that is not lines: the records are values one after another, or the elements of arrays that
/// stand in their place. An array of messages is one record. It reads from the start of the file.
class JsonReader final : public FormatReader {
 public:
  explicit JsonReader(ReadContext& context)
      : context_(context),
        window_(context.window),
        field_(context),
        finder_(window_, context.options.records) {}

  bool start(const FileHead& file, InputShape& shape) override {
    field_.start(file);
    has_lists_as_records_ = context_.options.records.empty() &&
                            starts_with_message_list(file.text(), context_.options.keys);
    shape.is_sequential = true;
    return true;
  }
  void open(uint64_t begin, uint64_t end) override;
  bool next(Record& record) override;
  void shrink() override;

 private:
  bool find_value();
  bool find_record();
  /// Scans on until the value ends, or with `is_ours` until it is plainly a bad record.
  void scan_value(uint64_t start, bool is_ours);
  bool fail(std::string_view cause);

  ReadContext& context_;
  Window& window_;
  JsonField field_;
  RecordsFinder finder_;
  JsonScanner scanner_;
  uint64_t begin_ = 0;
  uint64_t next_ = 0;
  bool has_lists_as_records_ = false;
  bool in_array_ = false;
  bool in_value_ = false;  // Of a record that was rejected before its end.
  bool failed_ = false;
};

void JsonReader::open(uint64_t begin, uint64_t /*end*/) {
  begin_ = begin;
  next_ = 0;
  in_array_ = in_value_ = failed_ = false;
  finder_.reset();
}

void JsonReader::shrink() {
  window_.shrink(next_);
  field_.shrink();
}

bool JsonReader::fail(std::string_view cause) {
  window_.mark_damaged(fmt::format("{} at byte {}", cause, next_));
  failed_ = true;
  return false;
}

// A comma too many or too few between records loses nothing, and is let pass.
bool JsonReader::find_value() {
  for (; window_.reach(next_, next_ + 1); ++next_) {
    const char byte = window_.view(next_).front();
    if (const uint64_t after = window_.after_boms(next_); after > next_) {
      next_ = after - 1;
    } else if (!has_lists_as_records_ && byte == (in_array_ ? ']' : '[')) {
      in_array_ = !in_array_;
    } else if (byte == ']' || byte == '}' || byte == ':') {
      return fail(fmt::format("its JSON has a stray {}", byte));
    } else if (byte != ',' && byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t') {
      return true;
    }
  }
  return in_array_ && fail("its JSON array is cut short");
}

bool JsonReader::find_record() {
  if (context_.options.records.empty()) return find_value();
  while (!failed_ && (finder_.is_inside() || find_value())) {
    if (finder_.find(next_)) return true;
    failed_ = finder_.has_failed();
  }
  return false;
}

void JsonReader::scan_value(uint64_t start, bool is_ours) {
  const auto is_held = [&] {
    return is_ours && (next_ - start <= Window::kOrdinaryRecord ||
                       scanner_.memory() <= context_.memory.for_record());
  };
  while (!scanner_.is_done() && window_.reach(is_held() ? start : next_, next_ + 1)) {
    next_ += scanner_.scan(window_.view(next_));
    in_value_ = is_ours && !scanner_.is_done() && next_ - start > context_.options.max_record_size;
    if (in_value_) return;
  }
  if (scanner_.is_lost()) {
    fail("a string of its JSON is not closed");
  } else if (scanner_.is_open()) {
    fail("its JSON is cut short");
  }
}

bool JsonReader::next(Record& record) {
  if (std::exchange(in_value_, false)) scan_value(next_, false);
  while (!failed_ && find_record()) {
    const uint64_t start = next_;
    scanner_ = {};
    scan_value(start, start >= begin_);
    if (failed_ || start < begin_) continue;

    record.position = {window_.input(), start};
    const uint64_t size = next_ - start;
    if (size > context_.options.max_record_size) {
      context_.maker.reject_too_large(record);
      shrink();
    } else {
      if (size > Window::kOrdinaryRecord) context_.maker.charge(record, scanner_.memory(), size);
      context_.note_span(start, next_, record);
      field_.extract(window_.view(start, next_), record);
    }
    return true;
  }
  return false;
}

Evidence evidence_of_json(const FileHead& file, const ReadOptions& options) {
  if (!options.records.empty() && is_json_file(file)) return Evidence::option;
  if (starts_with_message_list(file.text(), options.keys)) {
    return has_one_value_a_line(file.text()) ? Evidence::none : Evidence::content;
  }
  return is_json_file(file) && !is_json_lines(file.text()) ? Evidence::content : Evidence::none;
}

}  // namespace

constinit const InputFormat kJsonFormat{.name = "json",
                                        .title = "JSON",
                                        .extensions = ".json",
                                        .options = "field records max-record-size encoding",
                                        .evidence = evidence_of_json,
                                        .make_reader = make_format_reader<JsonReader>,
                                        .is_schemaless = true};

}  // namespace tokenmill
