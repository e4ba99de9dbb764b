// The parts of Hdf5File that let an array be copied from another file, and hashed on the way.

#include <string>

#include "dataset/hdf5_file.hpp"

namespace tokenmill {

uint64_t Hdf5File::reserve_like(const Hdf5File& source, const std::string& like,
                                const std::string& name, uint64_t rows) {
  const Handle model = source.open_array(like);
  const hsize_t columns = source.shape_of(model, like)[1];
  Handle array = create_array(name, own(H5Dget_type(model)), rows * columns, columns);
  const uint64_t offset = H5Dget_offset(array);
  if (rows > 0 && offset == HADDR_UNDEF) throw_library_error();
  check(H5Dclose(array.release()));
  return offset;
}

void Hdf5File::set_hash(const std::string& name, uint64_t hash) {
  Handle array = own(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
  set_attribute(array, kHashAttribute, H5T_STD_U64LE, &hash);
  check(H5Dclose(array.release()));
}

uint64_t Hdf5File::stored_hash(const std::string& name) const {
  uint64_t hash = 0;
  get_attribute(open_array(name), kHashAttribute, H5T_STD_U64LE, &hash);
  return hash;
}

}  // namespace tokenmill
