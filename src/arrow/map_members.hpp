#pragma once

#include <stdexcept>
#include <utility>

#include "input/field_value.hpp"

namespace tokenmill {

/// Turns a map from a list of entries, each with a key and a value, into an object.
inline void turn_entries_into_members(FieldValue& map) {
  map.type = FieldValue::Type::object;
  for (FieldValue& entry : map.items) {
    if (entry.items.size() != 2) throw std::domain_error("an entry of a map is null");
    FieldValue member = std::move(entry.items[1]);
    member.key = entry.items[0].text;
    member.is_padding = false;
    entry = std::move(member);
  }
}

}  // namespace tokenmill
