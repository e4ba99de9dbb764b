#include "storage/remote/settings.hpp"

#include <cstdlib>

#include "core/error.hpp"

namespace tokenmill {

RemoteSettings& remote_settings() {
  static RemoteSettings settings;
  return settings;
}

uint64_t seconds_from(const char* variable, uint64_t usual) {
  constexpr uint64_t kDay = 86'400;
  const std::string text = first_variable({variable});
  const uint64_t seconds = text.empty() ? usual : parse_count(text).value_or(0);
  if (seconds > 0 && seconds <= kDay) return seconds;
  throw Error("{} is \"{}\"; set it to a whole number of seconds, or unset it", variable, text);
}

}  // namespace tokenmill
