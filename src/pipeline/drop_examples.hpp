#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace tokenmill {

/// What dropped a record: a reason, and for `where` one of the conditions.
struct DropRule {
  /// An index in kDropReasons.
  size_t reason = 0;
  std::string condition;

  bool operator<(const DropRule& other) const {
    return reason != other.reason ? reason < other.reason : condition < other.condition;
  }
};

/// What a sample has seen of one rule.
struct DropExamples {
  static constexpr size_t kMaxKept = 3;

  struct Example {
    std::string origin;
    /// The start of the record's text. Empty for a conversation.
    std::string text;
    /// The value that a condition tested, as JSON.
    std::string value;
  };

  uint64_t seen = 0;
  std::vector<Example> examples;
};

}  // namespace tokenmill
