#include "input/corpus_options.hpp"

#include <fmt/ranges.h>

#include <span>

#include "core/utf8.hpp"

namespace tokenmill {
namespace {

void store_text_pattern(const OptionValue& value, CorpusOptions& options) {
  const auto pattern = TextPattern::parse(unescaped(value.text()));
  if (!pattern || !is_valid_utf8(value.text())) {
    value.refuse("text with fields in braces, such as '{title}: {body}', and {{ or }} for a brace");
  }
  options.reading.text = *pattern;
}

void store_delimiter(const OptionValue& value, CorpusOptions& options) {
  const std::string delimiter = value.text() == "tab" ? "\t" : unescaped(value.text());
  if (delimiter.size() != 1 || !is_valid_utf8(delimiter) ||
      delimiter.find_first_of("\"\r\n") == 0) {
    value.refuse(R"(one ASCII character, such as ';' or '\t')");
  }
  options.reading.table.delimiter = delimiter[0];
}

void store_separator(const OptionValue& value, CorpusOptions& options) {
  if (!is_valid_utf8(value.text()) || value.text().size() > kKiB)
    value.refuse("up to 1,024 bytes of UTF-8");
  options.reading.unit = DocumentUnit::separated;
  options.reading.separator = unescaped(value.text());
}

void store_encoding(const OptionValue& value, CorpusOptions& options) {
  std::string name = value.text();
  for (char& letter : name)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (name == "UTF-8" || name == "UTF8") return;
  if (!is_known_encoding(name)) value.refuse("a name that iconv --list shows");
  options.reading.encoding = name;
}

}  // namespace

const OptionRows<CorpusOptions>& corpus_rows() {
  using Value = const OptionValue&;
  using Out = CorpusOptions&;
  static const OptionRows<CorpusOptions> rows{
      {{.name = "format",
        .placeholder = "NAME",
        .help = fmt::format("one of {} (default: from content and name)",
                            fmt::join(format_names(), ", ")),
        .choices = format_names()},
       [](Value value, Out out) { out.reading.format = kInputFormats.at(value.choice()); }},
      {{.name = "field",
        .placeholder = "PATH",
        .help = "the field or column that holds the text; a.b[0] reaches inside, and a "
                "number from 1 is a column of CSV",
        .default_value = kDefaultField},
       [](Value value, Out out) {
         out.reading.text = {{value.utf8()}, {}};
       }},
      {{.name = "text-pattern",
        .placeholder = "STR",
        .help = R"(text made of several fields: '{title}\n\n{body}')"},
       store_text_pattern},
      {{.name = "records",
        .placeholder = "PATH",
        .help = "where the list of records lies inside a JSON object: data, or data[].paragraphs"},
       [](Value value, Out out) { out.reading.records = value.utf8(); }},
      {{.name = "include",
        .placeholder = "GLOB",
        .help = "read only the files and members of archives that match, whatever their extension; "
                "may be repeated",
        .repeats = true},
       [](Value value, Out out) { out.reading.selection.included.push_back(value.utf8()); }},
      {{.name = "exclude",
        .placeholder = "GLOB",
        .help = "leave out the files, folders and members that match; may be repeated",
        .repeats = true},
       [](Value value, Out out) { out.reading.selection.excluded.push_back(value.utf8()); }},
      {{.name = "delimiter",
        .placeholder = "CHAR",
        .help = "between the cells of CSV or TSV (default: from the file)"},
       store_delimiter},
      {{.name = "header",
        .type = ValueType::boolean,
        .placeholder = "yes|no",
        .help = "whether a table's first row names its columns; needed with column numbers"},
       [](Value value, Out out) { out.reading.table.has_header = value.is_on(); }},
      {{.name = "quoting",
        .placeholder = "STYLE",
        .help = "csv, or none if quotes in a table are plain text",
        .default_value = "csv",
        .choices = {"csv", "none"}},
       [](Value value, Out out) { out.reading.table.quoting = value.choice() == 0; }},
      {{.name = "document",
        .placeholder = "UNIT",
        .help = "one document of plain text: line, paragraph or file",
        .default_value = "line",
        .choices = choices_of(std::span(kUnitNames).first(3))},
       [](Value value, Out out) { out.reading.unit = value.choice<DocumentUnit>(); }},
      {{.name = "separator",
        .placeholder = "STR",
        .help = R"(a string between documents of plain text; \n, \t and \\ are escapes)"},
       store_separator},
      {{.name = "cut-text-at",
        .type = ValueType::size,
        .placeholder = "SIZE",
        .help = "cut longer plain text near multiples of this",
        .default_value = "8M"},
       [](Value value, Out out) { out.reading.cut_text_at = value.size(); }},
      {{.name = "max-record-size",
        .type = ValueType::size,
        .placeholder = "SIZE",
        .help = "a larger structured record is a bad record",
        .default_value = "64M"},
       [](Value value, Out out) {
         out.reading.max_record_size = value.size();
         if (value.size() > 2 * kGiB) value.refuse("at most 2G");
       }},
      {{.name = "encoding",
        .placeholder = "NAME",
        .help = "any that iconv knows (default: UTF-8, or what a byte order mark says)"},
       store_encoding},
      {{.name = "invalid-utf8",
        .placeholder = "POLICY",
        .help = "reject the record, or replace the bytes by U+FFFD",
        .default_value = "reject",
        .choices = {"reject", "replace"}},
       [](Value value, Out out) { out.reading.replace_invalid = value.choice() == 1; }},
      // A job may add these two when it resumes, since they only let it go on where it would fail.
      {{.name = "bad-records",
        .placeholder = "POLICY",
        .help = "fail or skip",
        .default_value = "fail",
        .choices = {"fail", "skip"},
        .effect = Effect::none},
       [](Value value, Out out) { out.skip_bad_records = value.choice() == 1; }},
      {{.name = "damaged-files",
        .placeholder = "POLICY",
        .help = "fail, or salvage what can be read of a cut-off or corrupt file",
        .default_value = "fail",
        .choices = {"fail", "salvage"},
        .effect = Effect::none},
       [](Value value, Out out) { out.reading.salvage = value.choice() == 1; }},
  };
  return rows;
}

CorpusOptions read_corpus_options(OptionValues& values) {
  if (values.operands().empty()) throw UsageError("no INPUT is given; usage: {}", values.usage());
  values.keep_one_of("document", "separator");
  values.keep_one_of("field", "text-pattern");
  CorpusOptions options;
  options.inputs = values.operands();
  store_values(corpus_rows(), values, options);
  return options;
}

}  // namespace tokenmill
