#include "input/field_value.hpp"

#include <fmt/format.h>

#include "core/utf8.hpp"

namespace tokenmill {
namespace {

const FieldValue* unless_null(const FieldValue* value) {
  return value != nullptr && !value->is_null() ? value : nullptr;
}

}  // namespace

const FieldValue* FieldValue::member(std::string_view name) const {
  if (type != Type::object) return nullptr;
  const FieldValue* found = nullptr;
  for (const FieldValue& item : items) {
    if (item.type == Type::unread || !is_same_in_any_case(item.key, name)) continue;
    if (found == nullptr || item.key == name || found->key != name) found = &item;
  }
  return found;
}

const FieldValue* FieldValue::find(std::string_view name) const {
  return unless_null(member(name));
}

const FieldValue* FieldValue::find(FieldPath path) const { return unless_null(follow(path)); }

const FieldValue* FieldValue::follow(FieldPath path) const {
  if (path.is_end()) return type == Type::unread ? nullptr : this;
  if (type == Type::list) {
    const std::optional<FieldPath::Element> step = path.element();
    return step && step->index < items.size() ? items[step->index].follow(step->rest) : nullptr;
  }
  const FieldValue* found = nullptr;
  int best_rank = 0;
  for (const FieldValue& item : items) {
    const std::optional<FieldPath> rest = path.below(item.key, LetterCase::any);
    const FieldValue* const inner = rest ? item.follow(*rest) : nullptr;
    if (inner == nullptr) continue;
    const int rank = (rest->is_end() ? 2 : 0) + (path.text().starts_with(item.key) ? 1 : 0);
    if (rank < best_rank) continue;
    best_rank = rank;
    found = inner;
  }
  return found;
}

std::string list_keys(const FieldValue& object) {
  constexpr size_t kMaxKeys = 12;
  constexpr size_t kMaxKeyBytes = 60;
  if (object.type != FieldValue::Type::object || object.items.empty()) return "nothing";
  std::string keys;
  for (size_t i = 0; i < std::min(object.items.size(), kMaxKeys); ++i) {
    const std::string_view key = object.items[i].key;
    keys += fmt::format("{}\"{}\"", i > 0 ? ", " : "",
                        printable(key.substr(0, character_start(key, kMaxKeyBytes))));
  }
  return object.items.size() > kMaxKeys ? keys + ", ..." : keys;
}

}  // namespace tokenmill
