#include "prefix_set.hpp"

#include <algorithm>
#include <utility>

namespace tokenmill {

PrefixSet::PrefixSet(std::vector<Entry> entries) : entries_(std::move(entries)) {
  std::sort(entries_.begin(), entries_.end(),
            [](const Entry& a, const Entry& b) { return a.text < b.text; });
  for (const Entry& entry : entries_) {
    first_bytes_[static_cast<unsigned char>(entry.text.front())] = true;
  }
}

// The last entry that sorts at or before the text is its longest prefix if it is a prefix at all.
// If not, no prefix reaches past where the two differ, so the text is shortened to there.
const PrefixSet::Entry* PrefixSet::search(std::string_view text) const {
  auto end = entries_.end();
  while (!text.empty()) {
    end = std::upper_bound(entries_.begin(), end, text,
                           [](std::string_view a, const Entry& b) { return a < b.text; });
    if (end == entries_.begin()) break;
    const Entry& entry = *std::prev(end);
    const auto common =
        std::mismatch(text.begin(), text.end(), entry.text.begin(), entry.text.end());
    if (common.second == entry.text.end()) return &entry;
    text = {text.begin(), common.first};
  }
  return nullptr;
}

}  // namespace tokenmill
