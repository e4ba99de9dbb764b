#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/utf8.hpp"
#include "input/read_memory.hpp"
#include "input/read_options.hpp"
#include "input/record.hpp"
#include "input/window.hpp"

namespace tokenmill {

/// What all formats do once they have found a record's bytes: make them UTF-8, and join fields.
class TextMaker {
 public:
  TextMaker(const Window& window, const ReadOptions& options, const ReadMemory& memory);

  /// Whether --encoding is one that `decode` deals with, so that its files can be entered anywhere.
  [[nodiscard]] bool has_table() const { return !table_.empty(); }
  void use_table(bool use) { uses_table_ = use && has_table(); }
  [[nodiscard]] bool uses_table() const { return uses_table_; }

  /// `bytes` as valid UTF-8, or nothing if that makes the record a bad one. A copy has
  /// Window::kPadding after it, and lasts until the next call.
  std::optional<std::string_view> decode(std::string_view bytes, Record& record);

  /// Sets the record's text by the pattern. `value_of(i)` gives the text of field i, which need
  /// last only until the next is asked for. It gives nothing for a null, or rejects the record.
  template <class ValueOf>
  void join(Record& record, ValueOf value_of);

  /// The same for ReadOptions::keys, whose values are all strings.
  template <class ValueOf>
  void join_as_object(Record& record, ValueOf value_of);

  /// Adds to the record's memory, or throws if that does not fit.
  void charge(Record& record, uint64_t bytes, uint64_t text_bytes) const;

  void reject_too_large(Record& record) const;

  /// Gives back what a large record took.
  void shrink();

 private:
  template <class Put>
  uint64_t for_each_stretch(std::string_view bytes, Put put) const;
  void append(Record& record, std::string_view text);

  const Window& window_;
  const ReadOptions& options_;
  const ReadMemory& memory_;
  std::vector<std::string> table_;
  bool uses_table_ = false;
  std::string decoded_;
  std::string joined_;
};

template <class ValueOf>
void TextMaker::join(Record& record, ValueOf value_of) {
  const TextPattern& pattern = options_.text;
  bool all_null = true;
  joined_.clear();
  for (size_t i = 0; i < pattern.fields.size(); ++i) {
    const std::optional<std::string_view> value = value_of(i);
    if (record.drop) return;
    all_null = all_null && !value;
    if (pattern.is_one_field()) {
      record.text = value.value_or("");
    } else {
      append(record, pattern.between[i]);
      append(record, value.value_or(""));
    }
  }
  if (all_null) {
    record.drop = Drop("null");
  } else if (!pattern.is_one_field()) {
    // The pattern's own text is no document.
    size_t own = 0;
    for (const std::string& text : pattern.between) own += text.size();
    append(record, pattern.between.back());
    if (joined_.size() > own) record.text = joined_;
  }
}

template <class ValueOf>
void TextMaker::join_as_object(Record& record, ValueOf value_of) {
  joined_ = "{";
  for (size_t i = 0; i < options_.keys.size(); ++i) {
    const std::optional<std::string_view> value = value_of(i);
    if (record.drop) return;
    if (!value) continue;
    append(record, (joined_.size() > 1 ? "," : "") + json_string(options_.keys[i]) + ":\"");
    for (size_t at = 0, length = 0; at < value->size(); at += length) {
      length = character_start(value->substr(at), 4 * kKiB);
      const std::string quoted = json_string(value->substr(at, length));
      append(record, std::string_view(quoted).substr(1, quoted.size() - 2));
    }
    append(record, "\"");
  }
  append(record, "}");
  record.text = joined_;
}

}  // namespace tokenmill
