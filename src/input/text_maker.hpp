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

  /// The same for a piece of a long text, and a pattern of one field. Only the first piece gets
  /// what stands before the field, and only the last what stands after it.
  void join_piece(Record& record, std::string_view text);

  /// Adds to the record's memory, or throws if that does not fit.
  void charge(Record& record, uint64_t bytes, uint64_t text_bytes) const;

  /// The same for the tree of a record whose `size` and `values` are set, with `copies` copies of
  /// its bytes. Call it before the tree is built.
  void charge_for_tree(Record& record, uint64_t copies) const;
  void reject_too_large(Record& record) const;

  /// Gives back what a large record took.
  void shrink();

 private:
  template <class Put>
  uint64_t for_each_decoded(std::string_view bytes, Put put) const;
  void append(Record& record, std::string_view text);
  void append_between(Record& record, size_t number);
  [[nodiscard]] std::string describe_record(const Record& record, uint64_t bytes) const;

  const Window& window_;
  const ReadOptions& options_;
  const ReadMemory& memory_;
  std::vector<std::string> table_;
  bool uses_table_ = false;
  std::string decoded_;
  std::string joined_;
  std::vector<PatternLiteral> literals_;
};

template <class ValueOf>
void TextMaker::join(Record& record, ValueOf value_of) {
  const TextPattern& pattern = options_.text;
  bool all_null = true;
  joined_.clear();
  literals_.clear();
  for (size_t i = 0; i < pattern.fields.size(); ++i) {
    const std::optional<std::string_view> value = value_of(i);
    if (record.drop) return;
    all_null = all_null && !value;
    if (pattern.is_one_field()) {
      record.text = value.value_or("");
    } else {
      append_between(record, i);
      append(record, value.value_or(""));
    }
  }
  if (all_null) {
    record.drop = Drop("null");
  } else if (!pattern.is_one_field()) {
    // The pattern's own text is no document.
    size_t own = 0;
    for (const std::string& text : pattern.between) own += text.size();
    append_between(record, pattern.between.size() - 1);
    if (joined_.size() > own) record.text = joined_;
  }
}

}  // namespace tokenmill
