#pragma once

// What the first bytes of a file say about its JSON. Each `text` starts with no white space.

#include <span>
#include <string>
#include <string_view>

#include "input/formats/detection.hpp"

namespace tokenmill {

/// Whether it starts with an object that has a key.
bool starts_with_json_object(std::string_view text);

/// Whether it starts with such an object, or with an array of them.
bool starts_with_json_records(std::string_view text);

/// Whether its extension or its content says that the file is JSON of either kind.
bool is_json_file(const FileHead& file);

/// JSON is taken for JSON Lines unless its first value is an array of records or goes on past its
/// line. A broken first line with a record on the next one is a bad record of JSON Lines.
bool is_json_lines(std::string_view text);

/// Whether it starts with an array of messages, which is one conversation and not an array of
/// records. `keys` are the paths at which a record would have its conversation.
bool starts_with_message_list(std::string_view text, std::span<const std::string> keys);

/// Whether the first value is alone on one line, as far as `text` shows.
bool has_one_value_a_line(std::string_view text);

}  // namespace tokenmill
