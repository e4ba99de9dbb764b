#pragma once

#include <string_view>

#include "core/error.hpp"
#include "core/numbers.hpp"

namespace tokenmill {

/// Refuses a decompression bomb: a few megabytes of an archive can unpack to hours of zeros.
class ZeroGuard {
 public:
  static constexpr uint64_t kMaxZeros = 64 * kMiB;

  /// Give it each block of the content that `path` names.
  void check(std::string_view block, std::string_view path) {
    zeros_ = block.find_first_not_of('\0') == std::string_view::npos ? zeros_ + block.size() : 0;
    if (zeros_ <= kMaxZeros) return;
    throw Error(
        "{} unpacks to over {} of zeros in a row, which is no text; leave it out with --exclude",
        path, format_size(kMaxZeros));
  }

 private:
  uint64_t zeros_ = 0;
};

}  // namespace tokenmill
