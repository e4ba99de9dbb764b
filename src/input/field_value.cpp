#include "input/field_value.hpp"

namespace tokenmill {
namespace {

const FieldValue* unless_null(const FieldValue* value) {
  return value != nullptr && value->type != FieldValue::Type::null ? value : nullptr;
}

}  // namespace

const FieldValue* FieldValue::find(std::string_view name) const {
  if (type != Type::object) return nullptr;
  const FieldValue* found = nullptr;
  for (const FieldValue& member : items) {
    if (member.type == Type::unread || !is_same_in_any_case(member.key, name)) continue;
    if (found == nullptr || member.key == name || found->key != name) found = &member;
  }
  return unless_null(found);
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
  for (const FieldValue& member : items) {
    const std::optional<FieldPath> rest = path.below(member.key, LetterCase::any);
    const FieldValue* const inner = rest ? member.follow(*rest) : nullptr;
    if (inner == nullptr) continue;
    const int rank = (rest->is_end() ? 2 : 0) + (path.text().starts_with(member.key) ? 1 : 0);
    if (rank < best_rank) continue;
    best_rank = rank;
    found = inner;
  }
  return found;
}

}  // namespace tokenmill
