#include "input/json/json_parser.hpp"

#include <simdjson.h>

#include <algorithm>

#include "core/utf8.hpp"
#include "input/json/json_number.hpp"

namespace tokenmill {
namespace {

bool is_on_any_path(std::string_view key, std::span<const std::string> paths) {
  return std::any_of(paths.begin(), paths.end(), [&](const std::string& path) {
    return path.empty() || FieldPath(path).below(key, LetterCase::any).has_value();
  });
}

bool read_json_value(simdjson::ondemand::value json, size_t depth,
                     std::span<const std::string> paths, FieldValue& value) {
  const std::string_view token = json.raw_json_token();
  if (token.empty() || token.size() > UINT32_MAX || depth > JsonParser::kMaxDepth) return false;
  if (token[0] == '"') {
    value.type = FieldValue::Type::string;
    return json.get_string().get(value.text) == simdjson::SUCCESS;
  }
  if (token[0] == '[') {
    value.type = FieldValue::Type::list;
    for (auto item : json.get_array()) {
      if (item.error() != simdjson::SUCCESS ||
          !read_json_value(item.value_unsafe(), depth + 1, paths, value.items.emplace_back())) {
        return false;
      }
    }
    return true;
  }
  if (token[0] != '{') {
    value.text = trimmed(token);
    return classify_token(value);
  }
  value.type = FieldValue::Type::object;
  for (auto member : json.get_object()) {
    FieldValue& item = value.items.emplace_back();
    if (member.unescaped_key().get(item.key) != simdjson::SUCCESS) return false;
    simdjson::ondemand::value inner = member.value().value_unsafe();
    if (paths.empty() || is_on_any_path(item.key, paths)) {
      if (!read_json_value(inner, depth + 1, {}, item)) return false;
    } else if (const std::string_view start = inner.raw_json_token();
               !start.starts_with("null") && !start.starts_with("NaN")) {
      item.type = FieldValue::Type::unread;
    }
  }
  return true;
}

}  // namespace

bool classify_token(FieldValue& value) {
  using enum FieldValue::Type;
  if (value.text == "null") {
    value.text = {};
  } else if (value.text == "true" || value.text == "false") {
    value.type = boolean;
  } else {
    const auto is_whole = [](char byte) { return byte == '-' || (byte >= '0' && byte <= '9'); };
    value.type = std::ranges::all_of(value.text, is_whole) ? integer : real;
    return is_json_number(value.text);
  }
  return true;
}

struct JsonParser::State {
  simdjson::ondemand::parser parser;
  std::string padded;
  FieldValue tree;
};

uint64_t JsonParser::max_values(std::string_view json) {
  // A count of one byte lets the compiler compare 16 bytes at a time.
  constexpr size_t kChunk = 240;
  uint64_t values = 1;
  for (size_t at = 0; at < json.size(); at += kChunk) {
    uint8_t count = 0;
    for (const char byte : json.substr(at, kChunk)) {
      count += static_cast<uint8_t>(static_cast<int>(byte == ',') + static_cast<int>(byte == '[') +
                                    static_cast<int>(byte == '{'));
    }
    values += count;
  }
  return values;
}

JsonParser::JsonParser() : state_(std::make_unique<State>()) {}
JsonParser::JsonParser(JsonParser&& other) noexcept = default;
JsonParser& JsonParser::operator=(JsonParser&& other) noexcept = default;
JsonParser::~JsonParser() = default;

// The text is wrapped in a list, since simdjson has a separate interface for a lone scalar.
const FieldValue* JsonParser::parse(std::string_view json, std::span<const std::string> paths) {
  auto& [parser, padded, tree] = *state_;
  padded.reserve(json.size() + 2 + simdjson::SIMDJSON_PADDING);
  padded.assign("[").append(json).append("]").append(simdjson::SIMDJSON_PADDING, ' ');
  tree = {};
  simdjson::ondemand::document document;
  simdjson::ondemand::value list;
  const bool is_valid =
      parser.iterate(padded.data(), json.size() + 2, padded.size()).get(document) ==
          simdjson::SUCCESS &&
      document.get_value().get(list) == simdjson::SUCCESS &&
      read_json_value(list, 0, paths, tree) &&
      document.current_location().error() == simdjson::OUT_OF_BOUNDS;
  return is_valid && tree.items.size() == 1 ? tree.items.data() : nullptr;
}

const FieldValue* JsonParser::parse_as_member(std::string_view key, std::string_view json) {
  if (parse(json) == nullptr) return nullptr;
  FieldValue& object = state_->tree;
  object.type = FieldValue::Type::object;
  object.items.front().key = key;
  return &object;
}

}  // namespace tokenmill
