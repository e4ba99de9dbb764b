#pragma once

#include <clocale>

namespace tokenmill {

/// The C library's Unicode tables, whatever the user's settings are. Null if the system lacks them.
inline locale_t unicode_locale() {
  static const locale_t unicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return unicode;
}

}  // namespace tokenmill
