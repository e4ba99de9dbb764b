#pragma once

#include <cstddef>
#include <cstdint>

#include "storage/file.hpp"

namespace tokenmill {

/// Makes `path` an HDF5 file whose only array, /data, has room for `count` ids. Returns the offset
/// at which the caller writes them.
uint64_t lay_out_flat_file(const fs::path& path, size_t id_bytes, uint64_t count);

}  // namespace tokenmill
