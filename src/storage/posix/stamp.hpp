#pragma once

#include <sys/stat.h>

#include <cstdint>

#include "storage/file.hpp"

namespace tokenmill {

inline FileStamp stamp_of(const struct stat& status) {
  return {static_cast<uint64_t>(status.st_size),
          static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 +
              static_cast<uint64_t>(status.st_mtim.tv_nsec)};
}

}  // namespace tokenmill
