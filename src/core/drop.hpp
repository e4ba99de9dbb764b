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
    // From here on, version 0.1 does not know the reasons.
    {"wrong_type", true},
    {"where"},
    {"keep_share"},
    // The quality filters' reasons are datatrove's, in the order in which they are tried.
    {"dup_para_frac"},
    {"dup_para_char_frac"},
    {"dup_line_frac"},
    {"dup_line_char_frac"},
    {"top_2_gram"},
    {"top_3_gram"},
    {"top_4_gram"},
    {"duplicated_5_n_grams"},
    {"duplicated_6_n_grams"},
    {"duplicated_7_n_grams"},
    {"duplicated_8_n_grams"},
    {"duplicated_9_n_grams"},
    {"duplicated_10_n_grams"},
    {"gopher_short_doc"},
    {"gopher_long_doc"},
    {"gopher_below_avg_threshold"},
    {"gopher_above_avg_threshold"},
    {"gopher_too_many_hashes"},
    {"gopher_too_many_ellipsis"},
    {"gopher_too_many_bullets"},
    {"gopher_too_many_end_ellipsis"},
    {"gopher_below_alpha_threshold"},
    {"gopher_enough_stop_words"},
    {"line_punct_ratio"},
    {"short_line_ratio"},
    {"char_dup_ratio"},
    {"list_ratio"},
    {"too_short"},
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

/// The first release knows this many rows. It would call a shard with any other reason damaged, so
/// such a shard has format version 2.
inline constexpr size_t kVersion1DropReasons = Drop("wrong_type").index();

/// Whether --where, --keep-share, --filter or --min-length gives the reason with this index.
constexpr bool is_selection_reason(size_t index) {
  return index >= Drop("where").index() && index <= Drop("too_short").index();
}

constexpr std::string_view name_of(Drop reason) { return kDropReasons[reason.index()].name; }
constexpr bool is_bad_record(Drop reason) { return kDropReasons[reason.index()].is_bad; }

}  // namespace tokenmill
