#pragma once

// What the values of a record mean in a conversation. A cell of a table is always a string, so each
// rule also covers the way that a table spells the value.

#include <optional>
#include <string>
#include <string_view>

#include "document/chat/field_usage.hpp"

namespace tokenmill {

/// Whether it is absent, null, NaN, or an empty string, list or object.
bool is_blank(const FieldValue* value);

/// The text of a scalar, which is empty for null and NaN. Unset for a list or an object. Throws
/// BadRecord for a value of a type that has no text.
std::optional<std::string_view> scalar_text(const FieldValue& value);

/// The meaning of true and false in any letter case, and of the numbers 1 and 0, quoted or not.
/// Unset for any other value.
std::optional<bool> truth_of(const FieldValue& value);

/// The list inside `value` if that is a string which holds a JSON list, and otherwise `value`.
const FieldValue& unquoted_list(const FieldValue& value, FieldUsage& usage);

/// The start of `text`, safe to put in a message.
std::string shown(std::string_view text);

}  // namespace tokenmill
