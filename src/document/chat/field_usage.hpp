#pragma once

#include <deque>
#include <string_view>
#include <utility>
#include <vector>

#include "input/json/json_parser.hpp"

namespace tokenmill {

/// Tracks which values of one record have been read, so that the others can be reported. It also
/// holds the trees of the JSON that was found inside the record's strings.
class FieldUsage {
 public:
  /// Forgets the last record. `record` must outlive the use of this object.
  void start(const FieldValue& record);

  /// Notes that `value`, with all that it contains, has been read. Returns it; it may be null.
  const FieldValue* use(const FieldValue* value) {
    if (value != nullptr) used_.push_back(value);
    return value;
  }

  /// For `forget`: a position in the sequence of `use` calls.
  [[nodiscard]] size_t position() const { return used_.size(); }
  /// Takes back the `use` calls between two positions.
  void forget(size_t begin, size_t end);

  /// The tree of `json`, which lasts until the next record. Null if it is not valid JSON.
  const FieldValue* parse(std::string_view json);

  /// Holds a tree that was made of the record's values, and tracks it too. Both last until the next
  /// record.
  const FieldValue& adopt(FieldValue tree) { return parsed_.emplace_back(std::move(tree)); }
  std::string_view keep(std::string_view text) { return strings_.keep(text); }

  /// The key of each member that is not null and was not read, once for each occurrence. If a whole
  /// object was not read, only its own key is given. They last until the next record.
  const std::vector<std::string_view>& unused_keys();

 private:
  bool collect_unused(const FieldValue& value);

  const FieldValue* record_ = nullptr;
  std::vector<const FieldValue*> used_;
  std::vector<std::string_view> unused_;
  JsonParser parser_;
  FieldTree strings_;
  std::deque<FieldValue> parsed_;
};

}  // namespace tokenmill
