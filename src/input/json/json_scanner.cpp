#include "input/json/json_scanner.hpp"

#include <algorithm>
#include <utility>

namespace tokenmill {

// Goes from quote to quote, and counts the backslashes before each.
size_t JsonScanner::scan_string(std::string_view bytes, size_t at) {
  if (std::exchange(escaped_, false)) return at + 1;
  const size_t quote = std::min(bytes.find('"', at), bytes.size());
  const std::string_view inside = bytes.substr(at, quote - at);
  if (const size_t line_end = inside.find('\n'); line_end != std::string_view::npos) {
    lost_ = done_ = true;
    return at + line_end;
  }
  escaped_ = (inside.size() - (inside.find_last_not_of('\\') + 1)) % 2 == 1;
  if (escaped_ || quote == bytes.size()) return quote;
  in_string_ = false;
  done_ = depth_ == 0;
  return quote + 1;
}

size_t JsonScanner::scan(std::string_view bytes) {
  constexpr std::string_view kAfterScalar = " \t\r\n,[]{}\"";
  size_t at = 0;
  while (at < bytes.size() && !done_) {
    if (in_string_) {
      at = scan_string(bytes, at);
      continue;
    }
    const char byte = bytes[at];
    done_ = depth_ == 0 && tokens_ > 0 && kAfterScalar.find(byte) != std::string_view::npos;
    if (done_) break;
    ++at;
    tokens_ += byte == ' ' ? 0 : 1;
    if (byte == '"') in_string_ = true;
    if (byte == '{' || byte == '[') ++depth_;
    if ((byte == '}' || byte == ']') && depth_ > 0) done_ = --depth_ == 0;
  }
  bytes_ += at;
  return at;
}

}  // namespace tokenmill
