#pragma once

// The text that a template writes around messages, taken apart by its spelling alone. So the mask
// is also found where a tag is not one of the tokenizer's tokens.

#include <string>
#include <string_view>
#include <vector>

namespace tokenmill {

/// The tags, words and other single characters of `text`, in order.
std::vector<std::string_view> units_of(std::string_view text);

/// Whether a unit is like <|im_end|>, </s> or [INST].
bool is_tag(std::string_view unit);

/// Whether a tag is one of a pair in the template's `source`, like <think> and </think>. Such tags
/// mark up the inside of a message, and neither start nor end a turn.
bool is_markup(std::string_view tag, std::string_view source);

/// Appends the tags of `text` that are no markup.
void add_markers_in(std::string_view text, std::string_view source,
                    std::vector<std::string>& markers);

/// The start of `a` that `b` starts with too, in whole units.
std::string_view shared_start(std::string_view a, std::string_view b);

/// Whether Python's strip() leaves nothing of `text`.
bool is_all_space(std::string_view text);

}  // namespace tokenmill
