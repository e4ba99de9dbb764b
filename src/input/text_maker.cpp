#include "input/text_maker.hpp"

#include <algorithm>
#include <cstring>

#include "core/utf8.hpp"

namespace tokenmill {

TextMaker::TextMaker(const Window& window, const ReadOptions& options, const ReadMemory& memory)
    : window_(window), options_(options), memory_(memory) {
  // A separator is looked for in the file's own bytes.
  const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
  if (std::all_of(options.separator.begin(), options.separator.end(), is_ascii)) {
    table_ = single_byte_table(options.encoding);
  }
}

// Returns how many sequences it replaced.
template <class Put>
uint64_t TextMaker::for_each_decoded(std::string_view bytes, Put put) const {
  if (!uses_table_) return repair_utf8(bytes, put);
  uint64_t replaced = 0;
  for (const char byte : bytes) {
    const std::string& text = table_[static_cast<unsigned char>(byte)];
    replaced += text[0] == '\xFF' ? 1 : 0;
    put(text[0] == '\xFF' ? kReplacementCharacter : std::string_view(text));
  }
  return replaced;
}

std::optional<std::string_view> TextMaker::decode(std::string_view bytes, Record& record) {
  if (!uses_table_ && is_valid_utf8(bytes)) return bytes;
  size_t size = 0;
  const uint64_t replaced = for_each_decoded(bytes, [&](auto text) { size += text.size(); });
  if (replaced > 0 && !options_.replace_invalid) {
    const size_t valid = valid_utf8_prefix(bytes);
    const std::string what =
        options_.encoding.empty()
            ? fmt::format("invalid UTF-8 ({}) {} into the record",
                          printable(bytes.substr(valid, 1)), format_count(valid, "byte"))
            : "the record is not valid " + options_.encoding;
    record.reject(Drop("invalid_utf8"),
                  what +
                      "; name the file's encoding, as in --encoding CP1251 or GB18030, or give "
                      "--invalid-utf8 replace");
    return {};
  }
  record.replaced += replaced;
  if (size > Window::kOrdinaryRecord) charge(record, 2 * size, size);  // A parser copies it again.
  if (size + Window::kPadding > decoded_.size()) {
    std::string().swap(decoded_);
    decoded_.resize(size + Window::kPadding);
  }
  char* out = decoded_.data();
  for_each_decoded(bytes, [&](std::string_view text) {
    // The table's short strings may be read past their end, and a fixed size needs no call.
    if (uses_table_) std::memcpy(out, text.data(), 4);
    if (!uses_table_) text.copy(out, text.size());
    out += text.size();
  });
  return std::string_view(decoded_.data(), size);
}

void TextMaker::append(Record& record, std::string_view text) {
  const size_t size = joined_.size() + text.size();
  if (size > joined_.capacity()) {
    const size_t capacity = std::max(size + 4 * kKiB, 2 * joined_.capacity());
    if (size > Window::kOrdinaryRecord) charge(record, capacity, size);
    joined_.reserve(capacity);
  }
  joined_ += text;
}

void TextMaker::append_between(Record& record, size_t number) {
  const TextPattern& pattern = options_.text;
  if (pattern.literals.empty()) {
    literals_.push_back({number, joined_.size()});
  } else {
    for (const auto [given, offset] : pattern.literals[number])
      literals_.push_back({given, joined_.size() + offset});
  }
  record.literals = literals_;
  append(record, pattern.between[number]);
}

void TextMaker::join_piece(Record& record, std::string_view text) {
  joined_.clear();
  literals_.clear();
  if (!record.follows_cut) append_between(record, 0);
  append(record, text);
  if (!record.precedes_cut) append_between(record, 1);
  record.text = joined_;
}

void TextMaker::charge(Record& record, uint64_t bytes, uint64_t text_bytes) const {
  record.memory += bytes;
  if (record.memory <= memory_.for_record()) return;
  // Later steps may copy it too, and the limit that is named must do for them all.
  uint64_t copies = options_.text.is_one_field() ? 0 : 4 * options_.text.fields.size();
  if (!options_.keys.empty()) copies = 4;
  if (uses_table_ || options_.replace_invalid) copies = 3 * (copies + 2);
  memory_.refuse_record(describe_record(record, text_bytes), record.memory + copies * text_bytes,
                        text_bytes);
}

void TextMaker::charge_for_tree(Record& record, uint64_t copies) const {
  const uint64_t bytes = copies * record.size + FieldTree::kMemoryPerValue * record.values;
  record.memory += saturating_sub(bytes, FieldTree::kOrdinaryMemory);
  if (record.memory <= memory_.for_record()) return;
  // The limit that is named must also do for the conversation, with a token for each byte.
  constexpr uint64_t kLaterMemoryPerByte = 72;
  memory_.refuse_record(describe_record(record, record.size),
                        record.memory + bytes + kLaterMemoryPerByte * record.size, 0);
}

std::string TextMaker::describe_record(const Record& record, uint64_t bytes) const {
  return fmt::format("{}: a record of {}", window_.describe(record.position.offset),
                     format_size(bytes));
}

void TextMaker::reject_too_large(Record& record) const {
  record.reject(Drop("too_large"),
                fmt::format("the record is larger than {}; raise --max-record-size{}",
                            format_size(options_.max_record_size),
                            record.position.offset == 0 && options_.records.empty() &&
                                    window_.path().find(".json") != std::string_view::npos
                                ? " (if the records lie inside this one object, give --records)"
                                : ""));
}

void TextMaker::shrink() {
  std::string().swap(decoded_);
  std::string().swap(joined_);
  trim_heap();
}

}  // namespace tokenmill
