#include "input/json/json_start.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/utf8.hpp"
#include "input/json/json_parser.hpp"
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

bool starts_with_message_list(std::string_view text, std::span<const std::string> keys) {
  if (keys.empty() || !text.starts_with('[') || !starts_with_json_records(text)) return false;
  text = trimmed(text.substr(1));
  JsonScanner scanner;
  std::string first(text.substr(0, scanner.scan(text)));
  if (!scanner.is_done()) {
    // Of a long message only the start is known, so its first key must tell.
    const std::string_view key = trimmed(text.substr(1)).substr(1);
    first = fmt::format(R"({{"{}": ""}})", key.substr(0, key.find('"')));
  }
  JsonParser parser;
  const FieldValue* const object = parser.parse(first);
  if (object == nullptr) return false;
  const auto has = [&](std::string_view a, std::string_view b) {
    return object->member(a) != nullptr || object->member(b) != nullptr;
  };
  const auto is_of_a_record = [&](const std::string& key) {
    return key != "tools" && key != "images" && key != "videos" &&
           object->follow(FieldPath(key)) != nullptr;
  };
  const int clues = (has("role", "from") ? 1 : 0) + (has("content", "value") ? 1 : 0);
  if (scanner.is_done()) return clues == 2 && std::ranges::none_of(keys, is_of_a_record);
  const auto is_shown = [&](const std::string& key) {
    return key != "tools" && text.find('"' + key + "\":") != std::string_view::npos;
  };
  return clues == 1 && std::ranges::none_of(keys, is_shown);
}

bool has_one_value_a_line(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  JsonScanner scanner;
  return trimmed(line.substr(scanner.scan(line))).empty() &&
         (scanner.is_done() || line.size() == text.size());
}

}  // namespace tokenmill
