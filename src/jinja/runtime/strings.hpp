#pragma once

// Python's operations on strings. Each keeps the origin of every byte. Places are byte offsets
// unless they are called indexes, which count characters.

#include <span>
#include <string_view>

#include "jinja/runtime/characters.hpp"
#include "jinja/runtime/runtime.hpp"

namespace tokenmill::jinja {

Value substring(Runtime& runtime, Value string, size_t begin, size_t end);

size_t character_count(Runtime& runtime, std::string_view text);
/// The place of the character at `index`, or the end.
size_t place_of_index(Runtime& runtime, std::string_view text, size_t index);

/// These return npos if `part` is not there.
size_t find_text(Runtime& runtime, std::string_view text, std::string_view part, size_t from = 0);
size_t find_last_text(Runtime& runtime, std::string_view text, std::string_view part);

enum class Side : uint8_t { left, right, both };

/// Without `characters`, it strips white space.
Value strip(Runtime& runtime, Value string, Value characters, Side side);

/// A negative `count` replaces all.
Value replace(Runtime& runtime, Value string, Value old_text, Value new_text, int64_t count);

std::span<const Value> split_lines(Runtime& runtime, Value string, bool keeps_ends);

/// Python's methods, and Jinja's `title` filter, which has its own idea of a word.
enum class Recasing : uint8_t { lower, upper, capitalize, title, swap, title_filter };
Value recase(Runtime& runtime, Value string, Recasing how);

/// Pads on that side to `width` characters.
Value pad(Runtime& runtime, Value string, int64_t width, Value fill, Side side);

/// HTML escaping. A string that is marked safe stays as it is.
Value escape(Runtime& runtime, Value string);

}  // namespace tokenmill::jinja
