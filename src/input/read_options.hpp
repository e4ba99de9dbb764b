#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/numbers.hpp"
#include "input/formats/format.hpp"
#include "input/glob.hpp"

namespace tokenmill {

/// What one document of a plain text file is.
enum class DocumentUnit { line, paragraph, file, separated };
inline constexpr std::array<std::string_view, 4> kUnitNames{"line", "paragraph", "file",
                                                            "separated"};

inline constexpr std::string_view kDefaultField = "text";

/// Where a text has one of a pattern's `between`.
struct PatternLiteral {
  size_t number = 0;
  size_t offset = 0;
};

/// How a structured record's text is made of its fields.
struct TextPattern {
  /// Reads "{title}: {body}", in which "{{" and "}}" are braces. Unset if it is no such pattern.
  static std::optional<TextPattern> parse(std::string_view pattern);

  /// Whether the text is one field as it stands.
  [[nodiscard]] bool is_one_field() const { return between.empty(); }

  /// Each is the text of a FieldPath, or the number of a column.
  std::vector<std::string> fields{std::string(kDefaultField)};
  /// What stands before each field and after the last.
  std::vector<std::string> between;
  /// If a file's name has been filled in: for each of `between`, the literals of the given pattern
  /// that it is made of. Otherwise empty.
  std::vector<std::vector<PatternLiteral>> literals = {};
};

/// Every record has this field: its file or member, relative to the input that was named.
inline constexpr std::string_view kPathField = "_path";

/// A field that is read beside the text or the conversation, for --where or --keep-field.
struct ExtraField {
  std::string path;
  /// A file whose schema lacks it is refused.
  bool is_required = false;
};

/// For CSV and TSV.
struct TableOptions {
  /// Unset: told from the file.
  std::optional<char> delimiter;
  /// Must be set if columns are given by number.
  std::optional<bool> has_header;
  bool quoting = true;
};

/// Everything that decides which records the inputs hold.
struct ReadOptions {
  /// Null: detected from each file's name and content.
  const InputFormat* format = nullptr;
  TextPattern text;
  /// Where the records lie inside a JSON value. Empty if the values are the records.
  std::string records;
  FileSelection selection;
  /// Field paths. If there are any, a record has `fields` and no text, and `text` is not used. The
  /// top fields that none of these paths leads into are left unread.
  std::vector<std::string> keys;
  /// For the message about a table that has none of the keys.
  struct KeysAdvice {
    std::string_view purpose = "a conversation";
    std::string_view flags = "--prompt-field and --response-field";
  };
  KeysAdvice keys_advice;
  /// Whether such a record also says where its file has its bytes, in `spans`.
  bool gives_spans = false;
  /// Each record gets their values, in this order.
  std::vector<ExtraField> extra_fields;
  TableOptions table;
  DocumentUnit unit = DocumentUnit::line;
  /// For DocumentUnit::separated.
  std::string separator;
  uint64_t cut_text_at = 8 * kMiB;
  /// How far past a multiple of `cut_text_at` a cut looks for a line end or a space.
  uint64_t cut_reach = 64 * kKiB;
  uint64_t max_record_size = 64 * kMiB;
  /// As iconv names it, for files with no byte order mark. Empty for UTF-8.
  std::string encoding;
  bool replace_invalid = false;
  /// Read a damaged file as far as it goes, and make the rest one dropped record.
  bool salvage = false;
};

bool is_known_encoding(const std::string& name);

}  // namespace tokenmill
