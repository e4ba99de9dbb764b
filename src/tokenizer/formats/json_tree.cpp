#include "tokenizer/formats/json_tree.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "tokenizer/formats/formats.hpp"

namespace tokenmill {
namespace {

constexpr int kMaxExponent = 308;

double power_of_ten(int exponent) {
  static const auto powers = [] {
    std::array<double, kMaxExponent + 1> made{};
    for (size_t i = 0; i < made.size(); ++i) {
      made[i] = std::strtod(fmt::format("1e{}", i).c_str(), nullptr);
    }
    return made;
  }();
  return powers[static_cast<size_t>(exponent)];
}

}  // namespace

const JsonTree& JsonTree::operator[](std::string_view wanted) const {
  static const JsonTree kMissing;
  const auto& fields = is_null() ? children : expect(Type::object).children;
  const auto found = std::find_if(fields.rbegin(), fields.rend(),
                                  [&](const JsonTree& field) { return field.key == wanted; });
  return found == fields.rend() ? kMissing : *found;
}

void JsonTree::set(std::string_view name, JsonTree value) {
  value.key = name;
  const auto found = std::find_if(children.rbegin(), children.rend(),
                                  [&](const JsonTree& field) { return field.key == name; });
  (found == children.rend() ? children.emplace_back() : *found) = std::move(value);
}

bool JsonTree::has(std::string_view wanted) const {
  return type == Type::object && std::ranges::count(children, wanted, &JsonTree::key) > 0;
}

std::string JsonTree::dump(size_t depth) const {
  if (is_null()) return "null";
  if (type == Type::string) return json_string(text);
  if (type != Type::array && type != Type::object) return text;
  const bool is_object = type == Type::object;
  std::string json(1, is_object ? '{' : '[');
  for (const JsonTree& child : children) {
    json.append(&child == children.data() ? "\n" : ",\n").append(2 * (depth + 1), ' ');
    if (is_object) json.append(json_string(child.key)).append(": ");
    json += child.dump(depth + 1);
  }
  if (!children.empty()) json.append("\n").append(2 * depth, ' ');
  return json + (is_object ? '}' : ']');
}

const JsonTree& JsonTree::at(std::string_view wanted) const {
  const JsonTree& value = (*this)[wanted];
  if (value.is_null()) throw MalformedFile("\"{}\" has no \"{}\"", key, wanted);
  return value;
}

const JsonTree& JsonTree::expect(Type wanted) const {
  constexpr std::array kNames{"null",     "true or false", "a number",
                              "a string", "a list",        "an object"};
  if (type != wanted)
    throw MalformedFile("\"{}\" is not {}", key, kNames[static_cast<size_t>(wanted)]);
  return *this;
}

std::string JsonTree::string_or(std::string_view fallback) const {
  return is_null() ? std::string(fallback) : string();
}

bool JsonTree::flag(bool fallback) const {
  return is_null() ? fallback : expect(Type::boolean).text == "true";
}

uint64_t JsonTree::count() const {
  if (const auto value = parse_count(expect(Type::number).text)) return *value;
  throw MalformedFile("\"{}\" is not a whole number", key);
}

double JsonTree::number() const { return read_as_serde(expect(Type::number).text); }

void ModelTables::add_merge(std::string_view left, std::string_view right) {
  const auto id_of = [&](std::string_view token) {
    if (const auto id = vocabulary.find(token)) return *id;
    throw MalformedFile("a merge has {}, which is not in the vocabulary", json_string(token));
  };
  if (merges.size() == MergeTable::kNever) throw Error("it has over four million merges");
  merges.push_back({id_of(left), id_of(right), 0, static_cast<uint32_t>(merges.size())});
}

void ModelTables::add_merge_line(std::string_view line) {
  if (line.starts_with("#version")) return;
  const size_t space = line.find(' ');
  if (space == std::string_view::npos || space != line.rfind(' ')) {
    throw MalformedFile("merge {} is not two tokens", merges.size() + 1);
  }
  add_merge(line.substr(0, space), line.substr(space + 1));
}

// serde_json collects the digits that fit in 64 bits, converts them to a double, and then scales
// it.
double read_as_serde(std::string_view number) {
  const size_t mark = std::min(number.find_first_of("eE"), number.size());
  int64_t exponent = 0;
  if (mark < number.size()) {
    const std::string_view written = number.substr(mark + (number[mark + 1] == '+' ? 2 : 1));
    int32_t value = 0;
    std::from_chars(written.begin(), written.end(), value);
    exponent = value;
  }
  uint64_t digits = 0;
  bool in_fraction = false;
  bool full = false;
  for (const char digit : number.substr(0, mark)) {
    if (digit == '.') in_fraction = true;
    if (digit == '.' || digit == '-') continue;
    const auto value = static_cast<uint64_t>(digit - '0');
    full = full || digits > (UINT64_MAX - value) / 10;
    if (!full) digits = digits * 10 + value;
    exponent += (full ? 1 : 0) - (in_fraction ? 1 : 0);
  }
  auto result = static_cast<double>(digits);
  for (; exponent < -kMaxExponent && result != 0; exponent += kMaxExponent) result /= 1e308;
  const double scale =
      power_of_ten(static_cast<int>(std::min<int64_t>(std::abs(exponent), kMaxExponent)));
  result = exponent < 0 ? result / scale : result * scale;
  return number.starts_with('-') ? -result : result;
}

}  // namespace tokenmill
