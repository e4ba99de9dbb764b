#include "document/chat/record_parts.hpp"

#include <algorithm>

#include "document/chat/values.hpp"

namespace tokenmill {
namespace {

// A part of a record, and a name that it often has. The first that is filled counts.
constexpr auto kUsualNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"messages", "messages"},
    {"messages", "conversations"},
    {"messages", "conversation"},
    {"messages", "input.messages"},
    {"prompt", "instruction"},
    {"prompt", "prompt"},
    {"prompt", "question"},
    {"prompt", "query"},
    {"input", "input"},
    {"input", "context"},
    {"response", "output"},
    {"response", "response"},
    {"response", "answer"},
    {"response", "completion"},
    {"chosen", "chosen"},
    {"chosen", "preferred_output"},
    {"chosen", "chosen_response"},
    {"chosen", "chosen_messages"},
    {"rejected", "rejected"},
    {"rejected", "non_preferred_output"},
    {"rejected", "rejected_response"},
    {"rejected", "rejected_messages"},
    {"history", "history"},
    {"system", "system"},
    {"system", "system_prompt"},
    {"tools", "tools"},
    {"tools", "functions"},
    {"tools", "input.tools"},
    {"images", "images"},
    {"images", "image"},
    {"videos", "videos"},
    {"videos", "video"},
    {"audio", "audios"},
    {"audio", "audio"},
    {"kto_tag", "kto_tag"},
    {"label", "label"},
});

// A field that is named for one part is no other, and a named prompt or answer has no rival.
bool is_overridden(const ChatOptions& options, std::string_view part, std::string_view name) {
  const auto& given = options.fields;
  const auto takes_it = [&](const auto& field) { return is_same_in_any_case(field.second, name); };
  return given.contains(part) || std::any_of(given.begin(), given.end(), takes_it) ||
         (part == "messages" && given.contains("prompt")) ||
         ((part == "prompt" || part == "input") && given.contains("messages")) ||
         ((part == "chosen" || part == "rejected") && given.contains("response"));
}

}  // namespace

RecordParts::RecordParts(const ChatOptions& options) {
  for (const auto& [part, path] : options.fields) {
    if (part != "role" && part != "content") places_.push_back({part, FieldPath(path)});
  }
  for (const auto& [part, name] : kUsualNames) {
    if ((part == "label" || part == "kto_tag") && options.ignores_labels) continue;
    if (!is_overridden(options, part, name)) places_.push_back({part, FieldPath(name)});
  }
}

const FieldValue* RecordParts::find(const FieldValue& record, std::string_view part,
                                    FieldUsage& usage) const {
  const FieldValue* found = nullptr;
  for (const Place& place : places_) {
    const FieldValue* const value = place.part == part ? record.follow(place.path) : nullptr;
    if (value == nullptr) continue;
    if (is_blank(value)) usage.use(value);
    if (found == nullptr || found->is_null() || (is_blank(found) && !is_blank(value)))
      found = value;
  }
  return found;
}

void RecordParts::use_blanks(const FieldValue& record, FieldUsage& usage) const {
  for (const FieldValue& field : record.items) {
    const auto leads_into_it = [&](const Place& place) {
      return place.path.below(field.key, LetterCase::any).has_value();
    };
    if (field.type != FieldValue::Type::unread && is_blank(&field) &&
        std::ranges::any_of(places_, leads_into_it)) {
      usage.use(&field);
    }
  }
}

// A table's column must match a whole path, so the first step of each is listed too.
std::vector<std::string> RecordParts::paths() const {
  std::vector<std::string> paths;
  for (const Place& place : places_) {
    const std::string_view path = place.path.text();
    for (const std::string_view key : {path, path.substr(0, path.find_first_of(".[", 1))}) {
      if (std::find(paths.begin(), paths.end(), key) == paths.end()) paths.emplace_back(key);
    }
  }
  return paths;
}

std::vector<std::string> record_keys(const ChatOptions& options) {
  return RecordParts(options).paths();
}

}  // namespace tokenmill
