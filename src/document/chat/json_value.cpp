#include "document/chat/json_value.hpp"

#include <simdjson.h>
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "core/utf8.hpp"

namespace tokenmill {
namespace {

using JsonType = JsonValue::Type;

constexpr size_t kDeepestValue = 32;

bool is_same_name(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || ::strncasecmp(a.data(), b.data(), a.size()) == 0);
}

bool is_word(std::string_view token) {
  if (token == "true" || token == "false" || token == "NaN") return true;
  if (token.starts_with('-')) token.remove_prefix(1);
  if (token == "Infinity") return true;
  if (token.empty() || token[0] < '0' || token[0] > '9' ||
      token.find_first_not_of("0123456789+-.eE") != std::string_view::npos) {
    return false;
  }
  const std::string number(token);
  char* end = nullptr;
  static_cast<void>(std::strtod(number.c_str(), &end));
  return *end == '\0';
}

bool read_value(simdjson::ondemand::value value, size_t depth, std::span<const std::string> keys,
                JsonValue& read) {
  const std::string_view token = value.raw_json_token();
  if (token.empty() || token.size() > UINT32_MAX || depth > kDeepestValue) return false;
  if (token[0] == '"') {
    read.type = JsonType::string;
    return value.get_string().get(read.text) == simdjson::SUCCESS;
  }
  if (token[0] == '[') {
    read.type = JsonType::list;
    for (auto item : value.get_array()) {
      if (item.error() != simdjson::SUCCESS ||
          !read_value(item.value_unsafe(), depth + 1, keys, read.items.emplace_back())) {
        return false;
      }
    }
    return true;
  }
  if (token[0] != '{') {
    read.text = trimmed(token);
    read.type = read.text == "null" ? JsonType::null : JsonType::word;
    return read.type == JsonType::null || is_word(read.text);
  }
  read.type = JsonType::object;
  for (auto member : value.get_object()) {
    std::string_view key;
    if (member.unescaped_key().get(key) != simdjson::SUCCESS) return false;
    const auto is_key = [&](const std::string& wanted) { return is_same_name(wanted, key); };
    if (!keys.empty() && std::none_of(keys.begin(), keys.end(), is_key)) continue;
    read.items.emplace_back().key = key;
    if (!read_value(member.value().value_unsafe(), depth + 1, {}, read.items.back())) return false;
  }
  return true;
}

void dump_string(std::string_view text, std::string& out) {
  constexpr std::string_view kEscaped = "\"\\\n\r\t\b\f";
  constexpr std::string_view kLetters = "\"\\nrtbf";
  out += '"';
  for (const char byte : text) {
    if (static_cast<unsigned char>(byte) >= ' ' && byte != '"' && byte != '\\') {
      out += byte;
    } else if (const size_t escape = kEscaped.find(byte); escape != std::string_view::npos) {
      out += {'\\', kLetters[escape]};
    } else {
      out += fmt::format("\\u{:04x}", static_cast<unsigned>(byte));
    }
  }
  out += '"';
}

// A float is written in the shortest digits that give it back, and always shows that it is one.
std::string python_word(std::string_view word) {
  if (word == "-0") return "0";
  if (word.find_first_of(".eE") == std::string_view::npos || word == "true" || word == "false") {
    return std::string(word);
  }
  const double number = std::strtod(std::string(word).c_str(), nullptr);
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  const std::string digits = fmt::format("{}", number);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

void dump_at(const JsonValue& value, unsigned indent, size_t depth, uint64_t most,
             std::string& out) {
  if (out.size() > most) throw MemoryShortage("a tool's JSON", 256 * out.size());
  if (value.type == JsonType::string) return dump_string(value.text, out);
  if (value.type != JsonType::list && value.type != JsonType::object) {
    out += value.type == JsonType::null ? "null" : python_word(value.text);
    return;
  }
  const bool is_object = value.type == JsonType::object;
  const auto new_line = [&](size_t level) {
    if (indent > 0) out.append("\n").append(level * indent, ' ');
  };
  out += is_object ? '{' : '[';
  for (const JsonValue& item : value.items) {
    if (&item != value.items.data()) out += indent > 0 ? "," : ", ";
    new_line(depth + 1);
    if (is_object) {
      dump_string(item.key, out);
      out += ": ";
    }
    dump_at(item, indent, depth + 1, most, out);
  }
  if (!value.items.empty()) new_line(depth);
  out += is_object ? '}' : ']';
}

}  // namespace

const JsonValue* JsonValue::find(std::string_view name) const {
  const JsonValue* found = nullptr;
  for (const JsonValue& item : items) {
    if (type != Type::object || !is_same_name(item.key, name)) continue;
    if (found == nullptr || item.key == name || found->key != name) found = &item;
  }
  return found != nullptr && found->type != Type::null ? found : nullptr;
}

const JsonValue* JsonValue::follow(std::string_view path) const {
  if (path.empty()) return type == Type::null ? nullptr : this;
  if (const JsonValue* whole = find(path)) return whole;  // A name may itself hold a dot.
  const size_t end = std::min(path.find_first_of(".[", 1), path.size());
  const JsonValue* inner = find(path.substr(0, end));
  if (type == Type::list && path.front() == '[' && path[end - 1] == ']') {
    const uint64_t index = parse_count(path.substr(1, end - 2)).value_or(items.size());
    inner = index < items.size() ? &items[index] : nullptr;
  }
  path.remove_prefix(end < path.size() && path[end] == '.' ? end + 1 : end);
  return inner != nullptr ? inner->follow(path) : nullptr;
}

void dump_as_python(const JsonValue& value, unsigned indent, uint64_t most, std::string& out) {
  dump_at(value, indent, 0, most, out);
}

struct JsonParser::State {
  simdjson::ondemand::parser parser;
  std::string padded;
  JsonValue tree;
};

JsonParser::JsonParser() : state_(std::make_unique<State>()) {}
JsonParser::JsonParser(JsonParser&& other) noexcept = default;
JsonParser& JsonParser::operator=(JsonParser&& other) noexcept = default;
JsonParser::~JsonParser() = default;

// It is put in a list, since simdjson treats a lone string or number apart.
const JsonValue* JsonParser::parse(std::string_view json, std::span<const std::string> keys) {
  auto& [parser, padded, tree] = *state_;
  padded.reserve(json.size() + 2 + simdjson::SIMDJSON_PADDING);
  padded.assign("[").append(json).append("]").append(simdjson::SIMDJSON_PADDING, ' ');
  tree = {};
  simdjson::ondemand::document document;
  simdjson::ondemand::value list;
  const bool is_sound =
      parser.iterate(padded.data(), json.size() + 2, padded.size()).get(document) ==
          simdjson::SUCCESS &&
      document.get_value().get(list) == simdjson::SUCCESS && read_value(list, 0, keys, tree) &&
      document.current_location().error() == simdjson::OUT_OF_BOUNDS;
  return is_sound && tree.items.size() == 1 ? tree.items.data() : nullptr;
}

}  // namespace tokenmill
