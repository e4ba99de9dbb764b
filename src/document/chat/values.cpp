#include "document/chat/values.hpp"

#include <charconv>

#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"

namespace tokenmill {

bool is_blank(const FieldValue* value) {
  return value == nullptr || value->is_null() || (value->text.empty() && value->items.empty());
}

std::optional<std::string_view> scalar_text(const FieldValue& value) {
  using enum FieldValue::Type;
  if (value.is_null()) return "";
  // Old writers of Parquet store strings as plain bytes.
  if (value.has_text() || (value.type == bytes && is_valid_utf8(value.text))) return value.text;
  if (value.type == list || value.type == object) return {};
  throw BadRecord(Drop("not_a_string"),
                  "field \"{}\" holds {}, which has no text; store it as a string",
                  shown(value.key), value.type == bytes ? "binary data" : value.text);
}

std::optional<bool> truth_of(const FieldValue& value) {
  if (!value.has_text()) return {};
  const std::string_view text = trimmed(value.text);
  if (is_same_in_any_case(text, "true")) return true;
  if (is_same_in_any_case(text, "false")) return false;
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return number == 0 || number == 1 ? std::optional(number == 1) : std::nullopt;
}

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): the record's tree owns `value`.
const FieldValue& unquoted_list(const FieldValue& value, FieldUsage& usage) {
  if (value.type != FieldValue::Type::string || !trimmed(value.text).starts_with('[')) return value;
  const FieldValue* const list = usage.parse(value.text);
  if (list == nullptr) return value;
  usage.use(&value);
  return *list;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

std::string shown(std::string_view text) {
  return printable(text.substr(0, character_start(text, 60)));
}

}  // namespace tokenmill
