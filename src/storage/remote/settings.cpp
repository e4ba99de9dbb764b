#include "storage/remote/settings.hpp"

#include <cstdlib>

#include "core/error.hpp"
#include "core/utf8.hpp"

namespace tokenmill {

RemoteSettings& remote_settings() {
  static RemoteSettings settings;
  return settings;
}

std::string first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* const value = std::getenv(name);
    if (value != nullptr && !trimmed(value).empty()) return std::string(trimmed(value));
  }
  return {};
}

uint64_t seconds_from(const char* variable, uint64_t usual) {
  constexpr uint64_t kDay = 86'400;
  const std::string text = first_variable({variable});
  const uint64_t seconds = text.empty() ? usual : parse_count(text).value_or(0);
  if (seconds > 0 && seconds <= kDay) return seconds;
  throw Error("{} is \"{}\"; set it to a whole number of seconds, or unset it", variable, text);
}

}  // namespace tokenmill
