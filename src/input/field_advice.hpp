#pragma once

#include <optional>
#include <string>

#include "input/field_value.hpp"

namespace tokenmill {

/// What to tell a user whose records have no string in the wanted field. A wrong guess would give a
/// corpus of ids or version numbers with no error, so at most one of the two is set, and often
/// none.
struct FieldAdvice {
  /// The path of the field that seems to hold the text.
  std::optional<std::string> field;
  /// If no --field would do: what the record is, and what to do with it.
  std::optional<std::string> explanation;
};

/// `is_whole_file` says that the file has no other record, so that this one may wrap the real ones.
FieldAdvice advise_on_field(const FieldValue& record, bool is_whole_file);

/// The path of a list of objects that holds most of the text, as --records takes it.
std::optional<std::string> find_record_list(const FieldValue& record);

/// If `record` is no record itself but a whole table in one object: which kind, and how to save it.
std::optional<std::string> explain_wrapper(const FieldValue& record);

}  // namespace tokenmill
