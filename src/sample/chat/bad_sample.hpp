#pragma once

#include <utility>

#include "tokenmill/core/error.hpp"
#include "tokenmill/core/tally.hpp"

namespace tokenmill {

/// Why one record gives no sample. The text is its cause, and what to do.
class BadSample : public Error {
 public:
  template <class... Args>
  BadSample(Drop why, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), reason(why) {}

  Drop reason;
};

}  // namespace tokenmill
