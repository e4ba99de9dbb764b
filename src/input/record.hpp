#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/kept_value.hpp"
#include "core/position.hpp"
#include "core/tally.hpp"
#include "input/field_value.hpp"
#include "input/read_options.hpp"
#include "input/source_span.hpp"

namespace tokenmill {

/// An image that lies beside a record in an archive.
struct Attachment {
  std::string_view name;
  std::string_view content;
  /// Where the input's file has it, if in one piece and as it is.
  std::optional<uint64_t> offset;
};

/// Where a record came from, if its position does not say that: it is in a member of an archive, or
/// is a row of an Arrow file.
struct InnerOrigin {
  [[nodiscard]] std::string_view member() const {
    return std::string_view(path).substr(path.size() - member_bytes);
  }

  /// The input's path, and for a member "::" and its name, which has `member_bytes`.
  std::string path;
  size_t member_bytes = 0;
  /// Stands for `path`, as an input's number does.
  uint64_t key = 0;
  uint64_t offset = 0;
  bool counts_rows = false;
  /// The record is none. It only reports a member that is not read.
  bool is_ignored = false;
  std::vector<Attachment> attachments = {};
};

/// A record's value of one of ReadOptions::extra_fields.
struct ExtraValue {
  KeptValue value;
  bool is_present = false;
  /// A cell of CSV or TSV. It is given as a string, though it may be meant as a number.
  bool is_cell = false;
};

/// One JSON object or row, one document of plain text, or one piece of a long document.
struct Record {
  Position position;
  /// Null for most formats. It lasts as long as `text`.
  const InnerOrigin* inner = nullptr;
  /// The text that ReadOptions::text selects, as valid UTF-8. It lasts until the next record is
  /// read.
  std::string_view text;
  /// Where `text` has the literals of --text-pattern, in order. It lasts as long.
  std::span<const PatternLiteral> literals;
  /// Set instead of `text` if ReadOptions::keys asks for fields: an object, which lasts as long.
  const FieldValue* fields = nullptr;
  /// It lasts as long too. Empty if the record is too broken to have fields.
  std::span<const ExtraValue> extra;
  /// If one of those is not present: the fields that the record has, for a message.
  std::string_view found_fields;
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
  /// It is the damage of a sequential file, and stands for all the rest of that.
  bool ends_file = false;
  /// A row of TSV whose quoted cell looks as if it had swallowed the rows after it.
  bool may_be_merged_rows = false;
  /// How much of the share for records the reader is using for this one.
  uint64_t memory = 0;
  /// How many invalid sequences and half surrogate pairs became U+FFFD.
  uint64_t replaced = 0;

  void reset() {
    text = {};
    fields = nullptr;
    inner = nullptr;
    extra = {};
    literals = {};
    ends_file = false;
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
