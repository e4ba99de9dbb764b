#include "input/json/json_start.hpp"

#include "core/utf8.hpp"
#include "input/json/json_scanner.hpp"

namespace tokenmill {

bool starts_with_json_object(std::string_view text) {
  return text.starts_with('{') && trimmed(text.substr(1)).starts_with('"');
}

bool starts_with_json_records(std::string_view text) {
  return starts_with_json_object(text.starts_with('[') ? trimmed(text.substr(1)) : text);
}

bool is_json_file(const FileHead& file) {
  return file.named == &kJsonlFormat || file.named == &kJsonFormat ||
         starts_with_json_records(file.text());
}

bool is_json_lines(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::string_view next = text.substr(line.size());
  JsonScanner scanner;
  const std::string_view after_value = line.substr(scanner.scan(line));
  // Lines that end in CR alone are values one after another, to the reader of plain JSON.
  if (after_value.starts_with('\r') && !trimmed(after_value).empty()) return false;
  if (text.starts_with('[')) return scanner.is_done() && trimmed(next).starts_with('{');
  if (!text.starts_with('{') || next.empty() || scanner.is_in_string() || scanner.is_done()) {
    return true;
  }
  return next.starts_with("\n{\"") && !trimmed(line).ends_with('[');
}

}  // namespace tokenmill
