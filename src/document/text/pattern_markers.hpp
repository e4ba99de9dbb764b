#pragma once

#include <span>
#include <string>
#include <vector>

#include "input/record.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

/// The special tokens in the literal text of --text-pattern. They are found by their place, and
/// never by their string, so no value of a field can forge one.
class PatternMarkers {
 public:
  PatternMarkers(std::span<const std::string> literals, const Tokenizer& tokenizer) {
    for (const std::string_view literal : literals) {
      std::vector<Placed>& own = markers_.emplace_back();
      for (size_t at = 0; at < literal.size();) {
        const std::optional<Marker> marker = tokenizer.marker_at(literal.substr(at));
        if (marker) own.push_back({at, *marker});
        at += marker ? marker->length : 1;
      }
    }
  }

  [[nodiscard]] bool empty() const { return markers_.empty(); }

  /// Calls `visit(offset, marker)` for each of them in the record's text, in order.
  template <class Visit>
  void for_each(const Record& record, Visit visit) const {
    if (empty() || record.text.empty()) return;
    for (const PatternLiteral& literal : record.literals) {
      for (const Placed& placed : markers_[literal.number])
        visit(literal.offset + placed.offset, placed.marker);
    }
  }

 private:
  struct Placed {
    size_t offset;
    Marker marker;
  };

  std::vector<std::vector<Placed>> markers_;  // For each literal.
};

}  // namespace tokenmill
