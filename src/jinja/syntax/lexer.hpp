#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tokenmill::jinja {

struct Token {
  enum class Kind : uint8_t {
    text,
    output_begin,
    output_end,
    block_begin,
    block_end,
    name,
    string,
    integer,
    real,
    symbol,
    end,
  };

  Kind kind = Kind::end;
  uint32_t line = 0;
  /// A string's escapes are decoded, and a number has no underscores.
  std::string text;
};

/// Splits a template as jinja2 does with trim_blocks and lstrip_blocks. The last token is
/// Kind::end. Throws SyntaxError.
std::vector<Token> tokenize(std::string_view source);

}  // namespace tokenmill::jinja
