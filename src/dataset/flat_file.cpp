#include "dataset/flat_file.hpp"

#include "dataset/hdf5_file.hpp"

namespace tokenmill {

uint64_t lay_out_flat_file(const fs::path& path, size_t id_bytes, uint64_t count) {
  Hdf5File file(path, Hdf5File::Mode::create);
  const uint64_t offset = file.reserve_array("data", id_bytes, count, std::nullopt);
  file.close();
  return offset;
}

}  // namespace tokenmill
