#pragma once

#include <hdf5.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dataset/array.hpp"
#include "dataset/chunk_deflater.hpp"
#include "storage/file.hpp"
#include "storage/scratch.hpp"

namespace tokenmill {

/// One HDF5 file, with every call checked. Arrays are contiguous unless compressed, and each has an
/// attribute "xxh3" with the hash of its bytes. Names are paths from the root; groups are made as
/// needed.
class Hdf5File {
 public:
  /// Where `adopt_array` expects its bytes.
  static constexpr uint64_t kAdoptedOffset = 4096;
  /// The least that `adopt_array` takes.
  static constexpr uint64_t kMinAdopted = uint64_t{64} * 1024;

  /// The size of a chunk of a compressed array. Reading any element unpacks its whole chunk.
  static constexpr uint64_t kChunkBytes = uint64_t{16} * 1024;
  /// The elements in a chunk of the first release, and a multiple of those in any other.
  static constexpr uint64_t kMaxChunk = uint64_t{64} * 1024;

  /// Only `create` can adopt an array, and `in_memory` touches no disk.
  enum class Mode { read, create, create_compressed, in_memory };

  /// A URL is read from a copy in the scratch folder, of which `fetch` says how much.
  Hdf5File(fs::path path, Mode mode, Fetch fetch = Fetch::whole);

  /// The path of the file or of its copy.
  [[nodiscard]] const fs::path& local_path() const { return copy_ ? copy_->path() : path_; }

  /// Whether the copy lacks the bytes of /data.
  [[nodiscard]] bool lacks_data() const { return copy_ && copy_->has_hole(); }

  /// A writer must call this: the destructor cannot report a failure.
  void close();

  void write_array(const Array& array);
  /// Stored at the width of the longest, padded with NULs.
  void write_strings(const std::string& name, std::span<const std::string> strings);

  /// Makes an array of bytes that the caller has itself written at kAdoptedOffset, which lets an
  /// array of unknown length be streamed and still be contiguous. It must be the file's first.
  void adopt_array(const std::string& name, size_t element_bytes, uint64_t count, uint64_t hash);

  /// Makes an array whose bytes the caller writes, and returns their offset in the file.
  uint64_t reserve_array(const std::string& name, size_t element_bytes, uint64_t count,
                         std::optional<uint64_t> hash);

  /// The same with the type and the columns of `like` in `source`. `set_hash` must follow.
  uint64_t reserve_like(const Hdf5File& source, const std::string& like, const std::string& name,
                        uint64_t rows);
  void set_hash(const std::string& name, uint64_t hash);

  /// Streams an array through gzip, one array at a time. The last call returns its stored size.
  void begin_compressed(const std::string& name, size_t element_bytes);
  void append_compressed(std::string_view bytes);
  uint64_t end_compressed(uint64_t hash);

  void set_text(const char* name, const std::string& value);
  void set_count(const char* name, uint64_t value);
  void set_integer(const char* name, int64_t value);

  [[nodiscard]] bool has(const std::string& name) const;
  /// The number of elements, in all rows.
  [[nodiscard]] uint64_t length(const std::string& name) const;
  [[nodiscard]] uint64_t rows(const std::string& name) const;
  [[nodiscard]] size_t element_bytes(const std::string& name) const;
  /// Where its bytes lie in the file, unless it is compressed or empty.
  [[nodiscard]] std::optional<uint64_t> location(const std::string& name) const;
  /// Of all arrays below a group.
  [[nodiscard]] std::vector<std::string> array_names(const std::string& group = "") const;

  /// Reads rows as they are stored. Checks no hash.
  void read_rows(const std::string& name, uint64_t first, uint64_t count, char* bytes) const;

  /// Reads the elements of a one-column array from `first` on, widened. Checks no hash.
  void read_slice(const std::string& name, uint64_t first, std::span<uint64_t> values) const;
  /// These read a whole array and check its hash.
  [[nodiscard]] std::vector<uint64_t> read_counts(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> read_strings(const std::string& name) const;
  [[nodiscard]] uint64_t stored_hash(const std::string& name) const;
  /// Throws unless `hash` is the one stored with the array.
  void check_hash(const std::string& name, uint64_t hash) const;

  [[nodiscard]] bool has_attribute(const char* name) const;
  [[nodiscard]] std::string text(const char* name) const;
  [[nodiscard]] uint64_t count(const char* name) const;
  [[nodiscard]] int64_t integer(const char* name) const;

  /// Throws the Corruption "PATH is damaged (WHY)".
  [[noreturn]] void throw_damaged(std::string_view why) const;

 private:
  static constexpr const char* kHashAttribute = "xxh3";
  static hid_t unsigned_type(size_t bytes);

  /// Owns any HDF5 identifier.
  class Handle {
   public:
    Handle() = default;
    explicit Handle(hid_t id) : id_(id) {}
    Handle(Handle&& other) noexcept : id_(other.release()) {}
    Handle& operator=(Handle&& other) noexcept {
      std::swap(id_, other.id_);
      return *this;
    }
    ~Handle() {
      if (id_ >= 0) H5Idec_ref(id_);
    }
    hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }
    operator hid_t() const { return id_; }  // NOLINT(*-explicit-*): it stands in for the id.

   private:
    hid_t id_ = H5I_INVALID_HID;
  };

  template <class Result>
  Result check(Result result) const {
    if (result < 0) throw_library_error();
    return result;
  }
  [[nodiscard]] Handle own(hid_t id) const { return Handle(check(id)); }
  [[noreturn]] void throw_library_error() const;

  [[nodiscard]] Handle access_properties() const;
  [[nodiscard]] Handle untimed_properties(hid_t kind) const;
  [[nodiscard]] Handle string_type(size_t width) const;
  [[nodiscard]] Handle open_array(const std::string& name) const;
  [[nodiscard]] std::array<hsize_t, 2> shape_of(hid_t array, const std::string& name) const;
  Handle create_array(const std::string& name, hid_t type, uint64_t count, size_t columns);
  void write_whole(const std::string& name, hid_t type, std::string_view bytes, size_t columns);
  void set_attribute(hid_t owner, const char* name, hid_t type, const void* value);
  void write_chunks(std::string_view bytes, uint64_t elements);
  void get_attribute(hid_t owner, const char* name, hid_t type, void* value) const;

  fs::path path_;
  Mode mode_;
  std::optional<LocalCopy> copy_;
  Handle file_;
  mutable Handle last_array_;
  mutable std::string last_name_;

  /// The compressed array being written.
  struct Growing {
    Growing(Handle handle, size_t width)
        : array(std::move(handle)), element_bytes(width), deflater(width) {}

    Handle array;
    size_t element_bytes;
    ChunkDeflater deflater;
    hsize_t written = 0;  // In elements.
    std::string held;     // Less than a chunk.
  };
  std::unique_ptr<Growing> growing_;
};

}  // namespace tokenmill
