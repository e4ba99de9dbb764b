#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/position.hpp"
#include "core/tally.hpp"
#include "input/field_value.hpp"
#include "input/source_span.hpp"

namespace tokenmill {

/// One JSON object or row, one document of plain text, or one piece of a long document.
struct Record {
  Position position;
  /// The text that ReadOptions::text selects, as valid UTF-8. It lasts until the next record is
  /// read.
  std::string_view text;
  /// Set instead of `text` if ReadOptions::keys asks for fields: an object, which lasts as long.
  const FieldValue* fields = nullptr;
  /// With ReadOptions::gives_spans: the record's bytes that can be read straight from its file.
  std::vector<SourceSpan> spans;
  /// The size of `text`, or about how many bytes `fields` was made from.
  uint64_t size = 0;
  /// An upper bound on the number of values in `fields`, and in any JSON inside its strings.
  uint64_t values = 0;
  /// Set when the record has no text to give.
  std::optional<Drop> drop;
  /// For a bad record: the cause, and what to do about it.
  std::string problem;
  bool follows_cut = false;
  bool precedes_cut = false;
  /// A row of TSV whose quoted cell looks as if it had swallowed the rows after it.
  bool may_be_merged_rows = false;
  /// How much of the share for records the reader is using for this one.
  uint64_t memory = 0;
  /// How many invalid sequences and half surrogate pairs became U+FFFD.
  uint64_t replaced = 0;

  void reset() {
    text = {};
    fields = nullptr;
    spans.clear();
    drop.reset();
    follows_cut = precedes_cut = may_be_merged_rows = false;
    size = values = memory = replaced = 0;
  }

  void reject(Drop reason, std::string cause) {
    drop = reason;
    problem = std::move(cause);
  }
};

}  // namespace tokenmill
