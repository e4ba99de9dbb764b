#include "input/field_advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/numbers.hpp"
#include "core/utf8.hpp"

namespace tokenmill {
namespace {

bool is_object(const FieldValue& value) { return value.type == FieldValue::Type::object; }
bool is_list(const FieldValue& value) { return value.type == FieldValue::Type::list; }

uint64_t string_bytes(const FieldValue& value) {
  uint64_t bytes = value.type == FieldValue::Type::string ? value.text.size() : 0;
  for (const FieldValue& item : value.items) bytes += string_bytes(item);
  return bytes;
}

bool has_any_member(const FieldValue& object, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](auto name) { return object.member(name) != nullptr; });
}

bool is_message_list(const FieldValue& value) {
  return is_list(value) && !value.items.empty() &&
         has_any_member(value.items[0], {"role", "from"}) &&
         has_any_member(value.items[0], {"content", "value"});
}

bool is_conversation(const FieldValue& record) {
  return std::ranges::any_of(record.items, is_message_list) ||
         (has_any_member(record, {"instruction", "prompt", "question", "query"}) &&
          has_any_member(record, {"output", "response", "answer", "completion", "chosen"}));
}

// As pandas writes an index: "0", "1", ...
bool has_row_numbers(const FieldValue& value) {
  return is_object(value) && !value.items.empty() &&
         std::ranges::all_of(value.items,
                             [](auto& row) { return parse_count(row.key).has_value(); });
}

bool is_metadata(std::string_view key) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"id", "uuid", "hash", "version", "url", "date", "time", "timestamp", "source", "path",
       "file", "filename", "lang", "language", "label", "license", "type", "split"});
  const std::string name = lowercase_ascii(key);
  const std::string_view last_word = std::string_view(name).substr(name.rfind('_') + 1);
  return name.starts_with('_') || std::ranges::count(kNames, last_word) > 0;
}

// Words, or a script that has no spaces between them. Not a hash, a date or an address.
bool reads_as_text(std::string_view text) {
  const auto is_letter = [](char byte) {
    return static_cast<unsigned char>(byte) >= 0x80 ||
           ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
  };
  const bool is_one_word = text.find_first_of(" \n") == std::string_view::npos;
  return std::ranges::any_of(text, is_letter) &&
         (!is_one_word || text.find_first_of("0123456789/_@") == std::string_view::npos ||
          std::ranges::any_of(text, is_continuation));
}

struct TextCandidate {
  std::string path;
  uint64_t bytes = 0;
  uint64_t largest_list = 0;  // The text in any one list, which a single field cannot give.
};

void find_longest_text(const FieldValue& object, const std::string& prefix, TextCandidate& best) {
  for (const FieldValue& member : object.items) {
    if (is_object(member)) find_longest_text(member, prefix + std::string(member.key) + '.', best);
    if (is_list(member)) best.largest_list = std::max(best.largest_list, string_bytes(member));
    if (member.type == FieldValue::Type::string && member.text.size() > best.bytes &&
        !is_metadata(member.key) && reads_as_text(member.text)) {
      best.path = prefix + std::string(member.key);
      best.bytes = member.text.size();
    }
  }
}

}  // namespace

std::optional<std::string> find_record_list(const FieldValue& record) {
  if (!is_object(record) || record.items.empty()) return {};
  const FieldValue& largest = *std::ranges::max_element(record.items, {}, string_bytes);
  if (largest.key.starts_with('_')) return {};
  if (is_list(largest) && !largest.items.empty() && is_object(largest.items[0]) &&
      !is_message_list(largest)) {
    return std::string(largest.key);
  }
  const std::optional<std::string> inner = find_record_list(largest);
  return inner ? std::optional(fmt::format("{}.{}", largest.key, *inner)) : std::nullopt;
}

std::optional<std::string> explain_wrapper(const FieldValue& record) {
  constexpr std::string_view kAsRecords = R"(to_json(path, orient="records", lines=True))";
  const auto& members = record.items;
  if (members.empty()) return {};
  if (std::ranges::all_of(members, has_row_numbers)) {
    return fmt::format(
        "the file is pandas' layout by columns, not a list of records; save it by records, with {}",
        kAsRecords);
  }
  if ((has_row_numbers(record) && is_object(members[0])) ||
      (record.find("columns") != nullptr && record.find("data") != nullptr)) {
    return fmt::format("the file is a pandas table in one object; save it by records, with {}",
                       kAsRecords);
  }
  if (const std::optional<std::string> path = find_record_list(record)) {
    return "the records seem to be a list inside this one object; give --records " +
           shell_word(*path);
  }
  if (std::ranges::all_of(members, is_object) && members.size() > 1) {
    return "the records seem to be the values of this one object; save them one a line, as "
           "jq -c '.[]' does";
  }
  return {};
}

FieldAdvice advise_on_field(const FieldValue& record, bool is_whole_file) {
  if (is_conversation(record)) {
    return {{}, "the record is a conversation; give --template with your model's chat template"};
  }
  if (auto wrapper = is_whole_file ? explain_wrapper(record) : std::nullopt) {
    return {{}, std::move(wrapper)};
  }
  TextCandidate best;
  find_longest_text(record, "", best);
  if (best.largest_list > best.bytes) {
    return {{}, "most of its text is in a list; save each document as one string"};
  }
  return {best.bytes > 0 ? std::optional(best.path) : std::nullopt, {}};
}

}  // namespace tokenmill
