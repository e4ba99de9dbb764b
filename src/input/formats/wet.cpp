#include <array>

#include "core/letter_case.hpp"
#include "input/formats/detection.hpp"
#include "input/formats/format_reader.hpp"

namespace tokenmill {
namespace {

// The fields of a record, and the headers that hold them. The text is the record's body.
constexpr auto kWetFields = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"text", ""},
     {"url", "WARC-Target-URI"},
     {"date", "WARC-Date"},
     {"language", "WARC-Identified-Content-Language"}});

constexpr uint64_t kMaxHeaderBytes = 128 * kKiB;

constexpr std::string_view kWetFieldList = R"("text", "url", "date", "language")";

// Its place in kWetFields, or their number if there is no such field.
size_t wet_field(std::string_view name) {
  const auto* const field = std::ranges::find_if(
      kWetFields, [&](const auto& known) { return is_same_in_any_case(known.first, name); });
  return static_cast<size_t>(field - kWetFields.begin());
}

// The value of a header, from lines of "Name: value".
std::optional<std::string_view> header_value(std::string_view lines, std::string_view name) {
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    if (line.size() > name.size() && line[name.size()] == ':' &&
        is_same_in_any_case(line.substr(0, name.size()), name)) {
      return trimmed(line.substr(name.size() + 1));
    }
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  }
  return {};
}

/// Common Crawl's WET: WARC records, of which those of type "conversion" hold a page's text. Each
/// has header lines, a blank line, and a body of Content-Length bytes. It reads from the start.
class WetReader final : public FormatReader {
 public:
  explicit WetReader(ReadContext& context) : context_(context), window_(context.window) {}

  bool start(const FileHead& file, InputShape& shape) override;

  void open(uint64_t begin, uint64_t /*end*/) override {
    begin_ = begin;
    next_ = 0;
  }

  bool next(Record& record) override;
  void shrink() override { window_.shrink(next_); }

 private:
  std::optional<uint64_t> find_body(uint64_t start);
  bool fail(std::string_view cause, uint64_t at);
  void take_record(std::string_view headers, std::string_view body, Record& record);

  ReadContext& context_;
  Window& window_;
  std::vector<size_t> fields_;  // For each field of the pattern, its place in kWetFields.
  std::vector<size_t> extra_fields_;
  uint64_t begin_ = 0;
  uint64_t next_ = 0;
};

bool WetReader::start(const FileHead& file, InputShape& shape) {
  if (!context_.options.keys.empty()) {
    throw Error("{} is WET, which holds no conversations; leave out the file or --template",
                file.path);
  }
  fields_.clear();
  for (const std::string& name : context_.options.text.fields) {
    if (fields_.emplace_back(wet_field(name)) < kWetFields.size()) continue;
    throw Error(R"({}: no field "{}" (found {}); name one of these)", file.path, name,
                kWetFieldList);
  }
  extra_fields_.clear();
  for (const std::string& name : context_.extra.paths()) extra_fields_.push_back(wet_field(name));
  context_.extra.set_schema(file.path, std::string(kWetFieldList),
                            [&](size_t field) { return extra_fields_[field] < kWetFields.size(); });
  shape.is_sequential = true;
  return true;
}

bool WetReader::fail(std::string_view cause, uint64_t at) {
  window_.mark_damaged(fmt::format("the WET record at byte {} {}", at, cause));
  return false;
}

// Where the blank line after the headers ends.
std::optional<uint64_t> WetReader::find_body(uint64_t start) {
  for (uint64_t line = start, at = start;
       at - start < kMaxHeaderBytes && window_.reach(start, at + 1);) {
    const size_t found = window_.view(at, start + kMaxHeaderBytes).find('\n');
    at = found == std::string_view::npos ? std::min(window_.end(), start + kMaxHeaderBytes)
                                         : at + found + 1;
    if (found == std::string_view::npos) continue;
    if (trimmed(window_.view(std::exchange(line, at), at)).empty()) return at;
  }
  return {};
}

bool WetReader::next(Record& record) {
  for (;;) {
    next_ = window_.after_boms(next_);
    if (!window_.reach(next_, next_ + 1)) return false;
    if (const char byte = window_.view(next_).front(); byte == '\r' || byte == '\n') {
      ++next_;
      continue;
    }
    const uint64_t start = next_;
    const std::optional<uint64_t> body = find_body(start);
    if (!window_.view(start).starts_with("WARC/")) {
      return fail("does not start with WARC/, so the length of the one before is wrong", start);
    }
    if (!body) return fail("is cut short", start);
    const std::string_view headers = window_.view(start, *body);
    const auto length = parse_count(header_value(headers, "Content-Length").value_or(""));
    if (!length || *length > uint64_t{1} << 40U) return fail("has no Content-Length", start);
    const std::string_view type = header_value(headers, "WARC-Type").value_or("");
    const bool is_text = type == "conversion";
    if (!is_text && type != "warcinfo") {
      throw Error(
          "{}: a WARC record of type \"{}\", not a page's text; give the crawl's WET files, "
          "not its WARC or WAT files",
          window_.describe(start), printable(type.substr(0, 40)));
    }
    next_ = *body + *length;
    record.position = {window_.input(), start};
    const bool is_wanted = is_text && start >= begin_;
    const bool is_held = is_wanted && *length <= context_.options.max_record_size;
    if (is_held && next_ - start > Window::kOrdinaryRecord)
      context_.maker.charge(record, next_ - start, *length);
    if (!window_.reach(is_held ? start : next_, next_)) return fail("is cut short", start);
    if (is_held) take_record(window_.view(start, *body), window_.view(*body, next_), record);
    if (is_wanted && !is_held) context_.maker.reject_too_large(record);
    if (is_wanted) return true;
  }
}

void WetReader::take_record(std::string_view headers, std::string_view body, Record& record) {
  const auto text_of = [&](size_t field) {
    const std::string_view header = kWetFields.at(field).second;
    const std::optional<std::string_view> bytes =
        header.empty() ? body : header_value(headers, header);
    return bytes ? context_.maker.decode(*bytes, record) : std::nullopt;
  };
  if (context_.extra.is_used()) context_.extra.begin(record);
  for (size_t field = 0; field < extra_fields_.size(); ++field) {
    if (extra_fields_[field] == kWetFields.size()) continue;
    const std::optional<std::string_view> text = text_of(extra_fields_[field]);
    context_.extra.set(field, text ? FieldValue{FieldValue::Type::string, {}, *text} : FieldValue(),
                       record);
  }
  context_.maker.join(record, [&](size_t field) { return text_of(fields_[field]); });
}

Evidence evidence_of_wet(const FileHead& file, const ReadOptions& /*options*/) {
  const std::string_view text = file.text();
  if ((text.starts_with("WARC/1.") || text.starts_with("WARC/0.")) &&
      header_value(text, "WARC-Type").has_value()) {
    return Evidence::signature;
  }
  return file.named == &kWetFormat ? Evidence::extension : Evidence::none;
}

}  // namespace

constinit const InputFormat kWetFormat{.name = "wet",
                                       .title = "WET",
                                       .extensions = ".wet",
                                       .options = "field max-record-size encoding",
                                       .evidence = evidence_of_wet,
                                       .make_reader = make_format_reader<WetReader>};

}  // namespace tokenmill
