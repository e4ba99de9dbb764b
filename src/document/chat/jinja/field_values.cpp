#include "document/chat/jinja/field_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string>
#include <unordered_map>

#include "core/utf8.hpp"

namespace tokenmill {
namespace {

// A key that is repeated keeps its first place and its last value, as in Python.
jinja::Value dict_to_jinja(const FieldValue& object, jinja::Origin origin, jinja::Arena& arena) {
  constexpr size_t kMaxSearched = 16;
  const std::span<jinja::Member> members = arena.allocate<jinja::Member>(object.items.size());
  std::unordered_map<std::string_view, size_t> places;
  size_t size = 0;
  for (const FieldValue& item : object.items) {
    if (item.is_padding) continue;
    size_t place = 0;
    if (members.size() > kMaxSearched) {
      place = places.try_emplace(item.key, size).first->second;
    } else {
      while (place < size && members[place].key.text() != item.key) ++place;
    }
    members[place] = {jinja::Value::of_text(item.key, origin), to_jinja(item, origin, arena)};
    size = std::max(size, place + 1);
  }
  return jinja::dict_of(members.first(size), origin);
}

}  // namespace

jinja::Value to_jinja(const FieldValue& field, jinja::Origin origin, jinja::Arena& arena) {
  using enum FieldValue::Type;
  using jinja::Value;
  const std::string_view text = field.text;
  switch (field.type) {
    case string:
      return Value::of_text(text, origin);
    case boolean:
      return Value::of_bool(text == "true", origin);
    case integer: {
      int64_t number = 0;
      if (std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc()) {
        return Value::of_integer(number, origin);
      }
      return Value::of(jinja::Type::big_integer, text.data(), text.size(), origin);
    }
    case real:
      return Value::of_real(std::strtod(std::string(text).c_str(), nullptr), origin);
    case list: {
      const std::span<Value> items = arena.allocate<Value>(field.items.size());
      for (size_t i = 0; i < items.size(); ++i) items[i] = to_jinja(field.items[i], origin, arena);
      return Value::of_items(items, jinja::Type::list, origin);
    }
    case object:
      return dict_to_jinja(field, origin, arena);
    case bytes:
      // Old writers of Parquet store strings as plain bytes. The placeholder is transformers'.
      return Value::of_text(is_valid_utf8(text) ? text : "<bytes>", origin);
    case unsupported:
      return arena.keep(fmt::format("<{}>", text), origin);
    default:
      return Value::none(origin);
  }
}

}  // namespace tokenmill
