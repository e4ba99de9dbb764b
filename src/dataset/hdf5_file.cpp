#include "dataset/hdf5_file.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "storage/url.hpp"

namespace tokenmill {
namespace {

void set_up_library() {
  // After a failed close, as on a full disk, HDF5's own clean-up at exit crashes.
  [[maybe_unused]] static const herr_t done = H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

constexpr std::string_view kErrno = "errno = ";

// The entry of the error stack that names a failed system call, or else the innermost one.
std::string take_library_error() {
  std::string text;
  const auto keep_first = [](unsigned /*depth*/, const H5E_error2_t* entry, void* out) -> herr_t {
    auto& kept = *static_cast<std::string*>(out);
    const std::string_view description = entry->desc != nullptr ? entry->desc : "";
    if (kept.empty() || description.find(kErrno) != std::string_view::npos) kept = description;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &text);
  H5Eclear2(H5E_DEFAULT);
  return text;
}

}  // namespace

hid_t Hdf5File::unsigned_type(size_t bytes) {
  if (bytes == 1) return H5T_STD_U8LE;
  if (bytes == 2) return H5T_STD_U16LE;
  return bytes == 4 ? H5T_STD_U32LE : H5T_STD_U64LE;
}

Hdf5File::Hdf5File(fs::path path, Mode mode, Fetch fetch) : path_(std::move(path)), mode_(mode) {
  if (is_url(path_)) copy_.emplace(path_, fetch);
  set_up_library();
  const Handle access = access_properties();
  file_ = own(mode == Mode::read ? H5Fopen(local_path().c_str(), H5F_ACC_RDONLY, access)
                                 : H5Fcreate(path_.c_str(), H5F_ACC_TRUNC,
                                             untimed_properties(H5P_FILE_CREATE), access));
}

Hdf5File::Handle Hdf5File::access_properties() const {
  Handle access = own(H5Pcreate(H5P_FILE_ACCESS));
  // Closing with something still open is an error, not a close put off until later.
  check(H5Pset_fclose_degree(access, H5F_CLOSE_SEMI));
  // Locks fail on some NFS and Lustre mounts, and a committed file is never written again.
  check(H5Pset_file_locking(access, false, true));
  // The cache of an open array holds one chunk. Versions differ in the default.
  check(H5Pset_cache(access, 0, 1, kMaxChunk * sizeof(uint32_t), 1));
  if (mode_ == Mode::in_memory) check(H5Pset_fapl_core(access, 64 * kKiB, false));
  if (mode_ != Mode::read) {
    // The oldest format whose own structure, attributes included, has checksums.
    check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  }
  if (mode_ == Mode::create) {
    // The file's own structure stays below kAdoptedOffset, so the first large array lands there.
    check(H5Pset_alignment(access, kMinAdopted, kAdoptedOffset));
  }
  return access;
}

// Time stamps would make equal data give different files.
Hdf5File::Handle Hdf5File::untimed_properties(hid_t kind) const {
  Handle properties = own(H5Pcreate(kind));
  check(H5Pset_obj_track_times(properties, false));
  // Attributes and links stay in their object's header, whose checksum every reader checks.
  constexpr unsigned kMaxInHeader = 64;
  check(H5Pset_attr_phase_change(properties, kMaxInHeader, kMaxInHeader));
  if (kind != H5P_DATASET_CREATE) {
    check(H5Pset_link_phase_change(properties, kMaxInHeader, kMaxInHeader));
  }
  return properties;
}

void Hdf5File::close() {
  last_array_ = Handle();
  check(H5Fclose(file_.release()));
}

void Hdf5File::throw_library_error() const {
  const std::string text = take_library_error();
  if (const size_t at = text.find(kErrno); at != std::string::npos) {
    throw_file_error(mode_ == Mode::read ? "read" : "write", path_,
                     std::stoi(text.substr(at + kErrno.size())));
  }
  if (text.find("allocation failed") != std::string::npos) throw std::bad_alloc();
  if (mode_ == Mode::read) throw_damaged(text);
  throw IoError("cannot write {}: {}; check the filesystem", path_.string(), text);
}

void Hdf5File::throw_damaged(std::string_view why) const {
  throw Corruption("{} is damaged ({}); copy it again, or run the command that made it again",
                   path_.string(), why);
}

Hdf5File::Handle Hdf5File::string_type(size_t width) const {
  Handle type = own(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, width));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  if (width != H5T_VARIABLE) check(H5Tset_strpad(type, H5T_STR_NULLPAD));
  return type;
}

Hdf5File::Handle Hdf5File::create_array(const std::string& name, hid_t type, uint64_t count,
                                        size_t columns) {
  for (size_t slash = 0; (slash = name.find('/', slash + 1)) != std::string::npos;) {
    const std::string group = name.substr(0, slash);
    if (check(H5Lexists(file_, group.c_str(), H5P_DEFAULT)) > 0) continue;
    const Handle made = own(H5Gcreate2(file_, group.c_str(), H5P_DEFAULT,
                                       untimed_properties(H5P_GROUP_CREATE), H5P_DEFAULT));
  }
  const std::array<hsize_t, 2> shape{count / columns, columns};
  const Handle space = own(H5Screate_simple(columns > 1 ? 2 : 1, shape.data(), nullptr));
  const Handle creation = untimed_properties(H5P_DATASET_CREATE);
  check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  return own(H5Dcreate2(file_, name.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
}

void Hdf5File::write_whole(const std::string& name, hid_t type, std::string_view bytes,
                           size_t columns) {
  Handle array = create_array(name, type, bytes.size() / H5Tget_size(type), columns);
  if (!bytes.empty()) check(H5Dwrite(array, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
  const uint64_t hash = hash_bytes(bytes);
  set_attribute(array, kHashAttribute, H5T_STD_U64LE, &hash);
  check(H5Dclose(array.release()));  // A small array is only written out now.
}

void Hdf5File::write_array(const Array& array) {
  write_whole(array.name, unsigned_type(array.element_bytes), array.bytes, array.columns);
}

void Hdf5File::write_strings(const std::string& name, std::span<const std::string> strings) {
  size_t width = 1;
  for (const std::string& string : strings) width = std::max(width, string.size());
  std::string bytes(width * strings.size(), '\0');
  for (size_t i = 0; i < strings.size(); ++i) strings[i].copy(&bytes[i * width], width);
  write_whole(name, string_type(width), bytes, 1);
}

uint64_t Hdf5File::reserve_array(const std::string& name, size_t element_bytes, uint64_t count,
                                 std::optional<uint64_t> hash) {
  Handle array = create_array(name, unsigned_type(element_bytes), count, 1);
  const uint64_t offset = H5Dget_offset(array);
  if (count > 0 && offset == HADDR_UNDEF) throw_library_error();
  if (hash) set_attribute(array, kHashAttribute, H5T_STD_U64LE, &*hash);
  check(H5Dclose(array.release()));
  return offset;
}

void Hdf5File::adopt_array(const std::string& name, size_t element_bytes, uint64_t count,
                           uint64_t hash) {
  if (reserve_array(name, element_bytes, count, hash) == kAdoptedOffset) return;
  throw Error("cannot write {}: this HDF5 lays files out in an unforeseen way; use 1.10 to 2.1",
              path_.string());
}

void Hdf5File::set_attribute(hid_t owner, const char* name, hid_t type, const void* value) {
  const Handle space = own(H5Screate(H5S_SCALAR));
  Handle attribute = own(H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, value));
  check(H5Aclose(attribute.release()));
}

void Hdf5File::set_text(const char* name, const std::string& value) {
  const char* characters = value.c_str();
  set_attribute(file_, name, string_type(H5T_VARIABLE), &characters);
}

void Hdf5File::set_count(const char* name, uint64_t value) {
  set_attribute(file_, name, H5T_STD_U64LE, &value);
}

void Hdf5File::set_integer(const char* name, int64_t value) {
  set_attribute(file_, name, H5T_STD_I64LE, &value);
}

// Opening is most of what a small array costs, and a reader asks about the same one many times.
Hdf5File::Handle Hdf5File::open_array(const std::string& name) const {
  if (last_array_ < 0 || name != last_name_) {
    last_array_ = own(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
    last_name_ = name;
  }
  check(H5Iinc_ref(last_array_));
  return Handle(hid_t{last_array_});
}

bool Hdf5File::has(const std::string& name) const {
  const size_t slash = name.rfind('/');
  return (slash == std::string::npos || has(name.substr(0, slash))) &&
         check(H5Lexists(file_, name.c_str(), H5P_DEFAULT)) > 0;
}

// No array is longer than its file holds, so a damaged header cannot ask for all memory.
uint64_t Hdf5File::length(const std::string& name) const {
  constexpr uint64_t kMaxDeflation = 1032;
  const Handle array = open_array(name);
  const auto count =
      narrow<uint64_t>(check(H5Sget_simple_extent_npoints(own(H5Dget_space(array)))));
  hsize_t file_size = 0;
  check(H5Fget_filesize(file_, &file_size));
  if (H5Dget_offset(array) == HADDR_UNDEF) file_size *= kMaxDeflation;
  if (count > file_size / std::max<size_t>(1, H5Tget_size(own(H5Dget_type(array))))) {
    throw_damaged(fmt::format("/{} is longer than the file", name));
  }
  return count;
}

std::array<hsize_t, 2> Hdf5File::shape_of(hid_t array, const std::string& name) const {
  const Handle space = own(H5Dget_space(array));
  const int dimensions = H5Sget_simple_extent_ndims(space);
  if (dimensions != 1 && dimensions != 2) throw_damaged("/" + name + " has the wrong shape");
  std::array<hsize_t, 2> shape{0, 1};
  check(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  return shape;
}

uint64_t Hdf5File::rows(const std::string& name) const {
  return shape_of(open_array(name), name)[0];
}

size_t Hdf5File::element_bytes(const std::string& name) const {
  return H5Tget_size(own(H5Dget_type(open_array(name))));
}

std::optional<uint64_t> Hdf5File::location(const std::string& name) const {
  const haddr_t offset = H5Dget_offset(open_array(name));
  return offset == HADDR_UNDEF ? std::nullopt : std::optional<uint64_t>(offset);
}

std::vector<std::string> Hdf5File::array_names(const std::string& group) const {
  const std::string path = "/" + group;
  H5G_info_t members{};
  check(H5Gget_info_by_name(file_, path.c_str(), &members, H5P_DEFAULT));
  std::vector<std::string> names;
  for (hsize_t i = 0; i < members.nlinks; ++i) {
    std::array<char, 256> member{};
    check(H5Lget_name_by_idx(file_, path.c_str(), H5_INDEX_NAME, H5_ITER_INC, i, member.data(),
                             member.size(), H5P_DEFAULT));
    const std::string name = group + member.data();
    if (H5Iget_type(own(H5Oopen(file_, name.c_str(), H5P_DEFAULT))) == H5I_DATASET) {
      names.push_back(name);
    } else if (group.empty()) {  // No array lies deeper.
      for (std::string& inner : array_names(name + '/')) names.push_back(std::move(inner));
    }
  }
  return names;
}

void Hdf5File::read_rows(const std::string& name, uint64_t first, uint64_t count,
                         char* bytes) const {
  const Handle array = open_array(name);
  const Handle type = own(H5Dget_type(array));
  if (H5Tis_variable_str(type) != 0) throw_damaged("/" + name + " has the wrong type");
  const std::array<hsize_t, 2> start{first, 0};
  const std::array<hsize_t, 2> shape{count, shape_of(array, name)[1]};
  const Handle stored = own(H5Dget_space(array));
  check(H5Sselect_hyperslab(stored, H5S_SELECT_SET, start.data(), nullptr, shape.data(), nullptr));
  const hsize_t elements = shape[0] * shape[1];
  const Handle wanted = own(H5Screate_simple(1, &elements, nullptr));
  check(H5Dread(array, type, wanted, stored, H5P_DEFAULT, bytes));
}

void Hdf5File::read_slice(const std::string& name, uint64_t first,
                          std::span<uint64_t> values) const {
  if (values.empty()) return;
  const Handle array = open_array(name);
  const hsize_t start = first;
  const hsize_t count = values.size();
  const Handle stored = own(H5Dget_space(array));
  if (H5Sget_simple_extent_ndims(stored) != 1) throw_damaged("/" + name + " has the wrong shape");
  check(H5Sselect_hyperslab(stored, H5S_SELECT_SET, &start, nullptr, &count, nullptr));
  const Handle wanted = own(H5Screate_simple(1, &count, nullptr));
  check(H5Dread(array, H5T_STD_U64LE, wanted, stored, H5P_DEFAULT, values.data()));
}

std::vector<uint64_t> Hdf5File::read_counts(const std::string& name) const {
  std::vector<uint64_t> values(length(name));
  if (!values.empty()) {
    check(H5Dread(open_array(name), H5T_STD_U64LE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  }
  check_hash(name, hash_bytes(bytes_of(std::span(values))));
  return values;
}

std::vector<std::string> Hdf5File::read_strings(const std::string& name) const {
  const Handle array = open_array(name);
  const size_t width = H5Tget_size(own(H5Dget_type(array)));
  std::string bytes(width * length(name), '\0');
  if (!bytes.empty()) {
    check(H5Dread(array, string_type(width), H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
  }
  check_hash(name, hash_bytes(bytes));
  std::vector<std::string> strings;
  for (size_t at = 0; at < bytes.size(); at += width) {
    const std::string_view padded = std::string_view(bytes).substr(at, width);
    strings.emplace_back(padded.substr(0, padded.find('\0')));
  }
  return strings;
}

void Hdf5File::check_hash(const std::string& name, uint64_t hash) const {
  uint64_t stored = 0;
  get_attribute(open_array(name), kHashAttribute, H5T_STD_U64LE, &stored);
  if (stored != hash) throw_damaged(fmt::format("/{} does not match its checksum", name));
}

void Hdf5File::get_attribute(hid_t owner, const char* name, hid_t type, void* value) const {
  const Handle attribute = own(H5Aopen(owner, name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(own(H5Aget_space(attribute))) != 1) {
    throw_damaged(fmt::format("attribute {} is not one value", name));
  }
  check(H5Aread(attribute, type, value));
}

bool Hdf5File::has_attribute(const char* name) const { return check(H5Aexists(file_, name)) > 0; }

std::string Hdf5File::text(const char* name) const {
  char* characters = nullptr;
  get_attribute(file_, name, string_type(H5T_VARIABLE), &characters);
  const std::unique_ptr<char, herr_t (*)(void*)> owner(characters, H5free_memory);
  return characters == nullptr ? "" : characters;
}

uint64_t Hdf5File::count(const char* name) const {
  uint64_t value = 0;
  get_attribute(file_, name, H5T_STD_U64LE, &value);
  return value;
}

int64_t Hdf5File::integer(const char* name) const {
  int64_t value = 0;
  get_attribute(file_, name, H5T_STD_I64LE, &value);
  return value;
}

}  // namespace tokenmill
