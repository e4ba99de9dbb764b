// The parts of Hdf5File that write compressed arrays.

#include "dataset/compression.hpp"
#include "dataset/hdf5_file.hpp"

namespace tokenmill {

// The filters tell readers what to undo. The chunks are written past them.
void Hdf5File::begin_compressed(const std::string& name, size_t element_bytes) {
  const hsize_t none = 0;
  const hsize_t unlimited = H5S_UNLIMITED;
  const hsize_t chunk = kChunkBytes / element_bytes;
  const Handle space = own(H5Screate_simple(1, &none, &unlimited));
  const Handle creation = untimed_properties(H5P_DATASET_CREATE);
  check(H5Pset_chunk(creation, 1, &chunk));
  if (ChunkDeflater::shuffles(element_bytes)) check(H5Pset_shuffle(creation));
  check(H5Pset_deflate(creation, 1));
  growing_ =
      std::make_unique<Growing>(own(H5Dcreate2(file_, name.c_str(), unsigned_type(element_bytes),
                                               space, H5P_DEFAULT, creation, H5P_DEFAULT)),
                                element_bytes);
}

// `bytes` is whole chunks. Only the array's last may have fewer elements.
void Hdf5File::write_chunks(std::string_view bytes, uint64_t elements) {
  if (elements == 0) return;
  Growing& growing = *growing_;
  const hsize_t chunk = kChunkBytes / growing.element_bytes;
  const hsize_t end = growing.written + elements;
  check(H5Dset_extent(growing.array, &end));
  for (hsize_t first = growing.written; first < end; first += chunk) {
    const std::string_view stored = growing.deflater.deflate(bytes.substr(0, kChunkBytes));
    check(H5Dwrite_chunk(growing.array, H5P_DEFAULT, 0, &first, stored.size(), stored.data()));
    bytes.remove_prefix(kChunkBytes);
  }
  growing.written = end;
}

void Hdf5File::append_compressed(std::string_view bytes) {
  std::string& held = growing_->held;
  const uint64_t chunk = kChunkBytes / growing_->element_bytes;
  if (!held.empty()) {
    const std::string_view rest = bytes.substr(0, kChunkBytes - held.size());
    held += rest;
    bytes.remove_prefix(rest.size());
    if (held.size() < kChunkBytes) return;
    write_chunks(held, chunk);
  }
  write_chunks(bytes, bytes.size() / kChunkBytes * chunk);
  held = bytes.substr(bytes.size() / kChunkBytes * kChunkBytes);
}

uint64_t Hdf5File::end_compressed(uint64_t hash) {
  const uint64_t rest = growing_->held.size() / growing_->element_bytes;
  growing_->held.resize(kChunkBytes);
  write_chunks(growing_->held, rest);
  Handle array = std::move(std::exchange(growing_, nullptr)->array);
  set_attribute(array, kHashAttribute, H5T_STD_U64LE, &hash);
  check(H5Dflush(array));
  const uint64_t size = H5Dget_storage_size(array);
  check(H5Dclose(array.release()));
  return size;
}

uint64_t compressed_size(std::string_view bytes, size_t element_bytes) {
  Hdf5File file("/dev/null/sample", Hdf5File::Mode::in_memory);  // No file can have this name.
  file.begin_compressed("data", element_bytes);
  file.append_compressed(bytes);
  return file.end_compressed(0);
}

}  // namespace tokenmill
