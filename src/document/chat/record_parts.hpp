#pragma once

#include <string_view>
#include <vector>

#include "document/chat/chat_options.hpp"
#include "document/chat/field_usage.hpp"

namespace tokenmill {

/// Finds the field that holds each part of a record (see kRecordParts): the one that the part's
/// flag names, or else one with a usual name.
class RecordParts {
 public:
  explicit RecordParts(const ChatOptions& options);

  /// The first field for `part` that is not blank. Failing that, a blank or null one: a table
  /// cannot tell those from an empty string. Null if the record has no such field at all. Blank
  /// fields are noted in `usage`, since nothing is lost with them.
  const FieldValue* find(const FieldValue& record, std::string_view part, FieldUsage& usage) const;

  /// Notes the blank top fields of every part, also of those that `find` was not asked for.
  void use_blanks(const FieldValue& record, FieldUsage& usage) const;

  /// The paths at which `find` looks for any part.
  [[nodiscard]] std::vector<std::string> paths() const;

 private:
  struct Place {
    std::string_view part;
    FieldPath path;
  };

  std::vector<Place> places_;
};

}  // namespace tokenmill
