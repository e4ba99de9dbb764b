#pragma once

#include <utility>

#include "core/error.hpp"
#include "core/tally.hpp"

namespace tokenmill {

/// Why one record gives no document. The text is its cause, and what to do.
class BadRecord : public Error {
 public:
  template <class... Args>
  BadRecord(Drop why, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), reason(why) {}

  Drop reason;
};

}  // namespace tokenmill
