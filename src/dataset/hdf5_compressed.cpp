// The parts of Hdf5File that write compressed arrays.

#include "dataset/compression.hpp"
#include "dataset/hdf5_file.hpp"

namespace tokenmill {

// Level 6 saves another 3 to 4% at half the speed. Putting the bytes of ids into planes gains 10%
// on ids of four bytes, and loses 6% on those of two.
void Hdf5File::begin_compressed(const std::string& name, size_t element_bytes) {
  constexpr unsigned kLevel = 1;
  const hsize_t none = 0;
  const hsize_t unlimited = H5S_UNLIMITED;
  const hsize_t chunk = kChunk;
  const Handle space = own(H5Screate_simple(1, &none, &unlimited));
  const Handle creation = untimed_properties(H5P_DATASET_CREATE);
  check(H5Pset_chunk(creation, 1, &chunk));
  if (element_bytes > 2) check(H5Pset_shuffle(creation));
  check(H5Pset_deflate(creation, kLevel));
  growing_ = own(H5Dcreate2(file_, name.c_str(), unsigned_type(element_bytes), space, H5P_DEFAULT,
                            creation, H5P_DEFAULT));
}

void Hdf5File::append_compressed(std::string_view bytes) {
  if (bytes.empty()) return;
  const Handle type = own(H5Dget_type(growing_));
  const hsize_t start = shape_of(growing_, "data")[0];
  const hsize_t count = bytes.size() / H5Tget_size(type);
  const hsize_t end = start + count;
  check(H5Dset_extent(growing_, &end));
  const Handle stored = own(H5Dget_space(growing_));
  check(H5Sselect_hyperslab(stored, H5S_SELECT_SET, &start, nullptr, &count, nullptr));
  const Handle given = own(H5Screate_simple(1, &count, nullptr));
  check(H5Dwrite(growing_, type, given, stored, H5P_DEFAULT, bytes.data()));
}

uint64_t Hdf5File::end_compressed(uint64_t hash) {
  set_attribute(growing_, kHashAttribute, H5T_STD_U64LE, &hash);
  check(H5Dflush(growing_));
  const uint64_t size = H5Dget_storage_size(growing_);
  check(H5Dclose(growing_.release()));
  return size;
}

uint64_t compressed_size(std::string_view bytes, size_t element_bytes) {
  Hdf5File file("/dev/null/sample", Hdf5File::Mode::in_memory);  // No file can have this name.
  file.begin_compressed("data", element_bytes);
  file.append_compressed(bytes);
  return file.end_compressed(0);
}

}  // namespace tokenmill
