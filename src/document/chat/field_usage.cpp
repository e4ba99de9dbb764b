#include "document/chat/field_usage.hpp"

#include <algorithm>
#include <functional>

namespace tokenmill {

void FieldUsage::start(const FieldValue& record) {
  record_ = &record;
  used_.clear();
  parsed_.clear();
  strings_.clear();
}

// The entries stay in place, so that other positions remain valid.
void FieldUsage::forget(size_t begin, size_t end) {
  std::fill(used_.begin() + static_cast<ptrdiff_t>(begin),
            used_.begin() + static_cast<ptrdiff_t>(end), nullptr);
}

const FieldValue* FieldUsage::parse(std::string_view json) {
  const FieldValue* const tree = parser_.parse(json);
  return tree != nullptr ? &parsed_.emplace_back(strings_.keep(*tree)) : nullptr;
}

// Returns whether any part of `value` was read. If none was, it adds no keys.
bool FieldUsage::collect_unused(const FieldValue& value) {
  if (std::binary_search(used_.begin(), used_.end(), &value, std::less<>())) return true;
  const size_t before = unused_.size();
  bool is_touched = false;
  for (const FieldValue& item : value.items) {
    if (collect_unused(item)) {
      is_touched = true;
    } else if (value.type == FieldValue::Type::object && !item.is_null()) {
      unused_.push_back(item.key);
    }
  }
  if (!is_touched) unused_.resize(before);
  return is_touched;
}

const std::vector<std::string_view>& FieldUsage::unused_keys() {
  std::sort(used_.begin(), used_.end(), std::less<>());
  unused_.clear();
  collect_unused(*record_);
  for (const FieldValue& tree : parsed_) collect_unused(tree);
  return unused_;
}

}  // namespace tokenmill
