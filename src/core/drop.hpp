#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tokenmill {

struct DropReason {
  /// As shards, reports and lists of rejected records spell it.
  std::string_view name;
  /// A bad record fails the job, unless it has --bad-records skip.
  bool is_bad = false;
};

/// Every reason why a record can be left out of a dataset. A new reason takes one row.
inline constexpr auto kDropReasons = std::to_array<DropReason>({
    {"empty"},
    {"null"},
    {"no_tokens"},
    {"too_long"},
    {"nothing_to_train"},
    {"media_cut"},
    {"damaged"},
    {"invalid_json", true},
    {"invalid_utf8", true},
    {"not_an_object", true},
    {"missing_field", true},
    {"not_a_string", true},
    {"too_large", true},
    {"too_deep", true},
    {"invalid_row", true},
    {"bad_conversation", true},
    {"bad_media", true},
});

/// A row of kDropReasons. `Drop("too_long")` is looked up by the compiler, which refuses a name
/// that is not in the table.
class Drop {
 public:
  explicit consteval Drop(std::string_view name) {
    while (kDropReasons.at(index_).name != name) ++index_;
  }

  [[nodiscard]] constexpr size_t index() const { return index_; }
  bool operator==(const Drop&) const = default;

 private:
  uint8_t index_ = 0;
};

constexpr std::string_view name_of(Drop reason) { return kDropReasons[reason.index()].name; }
constexpr bool is_bad_record(Drop reason) { return kDropReasons[reason.index()].is_bad; }

}  // namespace tokenmill
