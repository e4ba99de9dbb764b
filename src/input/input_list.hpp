#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/numbers.hpp"
#include "core/position.hpp"
#include "input/small_files.hpp"
#include "storage/file.hpp"
#include "storage/url.hpp"

namespace tokenmill {

/// Why a file is not read.
enum class Ignored : uint8_t {
  no,
  /// A README, a licence, or a file that some tool keeps beside its data.
  bookkeeping,
  /// These two were only found in a folder, and are of no known format.
  unknown_text,
  binary,
};

/// What looking into a file tells about dividing it. All zeros until then.
struct InputShape {
  /// About how many bytes it gives once unpacked. Zero if it has no records.
  uint64_t weight = 0;
  /// For Parquet, whose offsets are rows.
  uint64_t rows = 0;
  /// Its index in kInputFormats.
  uint8_t format = 0;
  /// It must be read from its start, and where it ends is found out only by reading it.
  bool is_sequential = false;
  Ignored ignored = Ignored::no;
  /// It is sequential, but a reader can start from another's Bookmark.
  bool has_bookmarks = false;
  std::array<uint8_t, 4> padding{};
};

/// The files of a corpus in order. Laid end to end by weight they form one byte space, in which
/// work is shared out. It is flat arrays, so that a million files are small and travel between
/// ranks as they are.
class InputList {
 public:
  /// The offset at which a sequential input ends.
  static constexpr uint64_t kOpenEnd = UINT64_MAX;

  /// The size of a file whose stamp the listing has left to others.
  static constexpr uint64_t kUnknownSize = UINT64_MAX;

  struct Entry {
    uint64_t path_start = 0;
    uint32_t path_length = 0;
    /// It was not named, by itself or by a pattern.
    bool is_from_folder = false;
    /// It is a URL with a password or query. The whole URL then follows the path, up to a NUL.
    bool has_secret = false;
    /// Where in the path its `name` starts.
    uint16_t name_start = 0;
    FileStamp stamp;
    InputShape shape;
  };

  InputList() = default;
  InputList(std::vector<char> paths, std::vector<Entry> entries);

  /// The memory that a list takes, for the budget.
  static uint64_t memory_for(uint64_t files, uint64_t path_bytes);
  [[nodiscard]] uint64_t memory() const { return memory_for(size(), paths_.size()); }

  [[nodiscard]] uint64_t size() const { return entries_.size(); }
  /// As it may be shown and stored.
  [[nodiscard]] std::string_view path(uint64_t input) const;
  /// What opens it. Unlike the path, it may hold a secret.
  [[nodiscard]] std::string_view location(uint64_t input) const;
  /// Its path relative to the input that was named.
  [[nodiscard]] std::string_view name(uint64_t input) const {
    return path(input).substr(entries_[input].name_start);
  }
  [[nodiscard]] bool is_remote(uint64_t input) const { return is_url_text(path(input)); }
  [[nodiscard]] const FileStamp& stamp(uint64_t input) const { return entries_[input].stamp; }
  [[nodiscard]] const InputShape& shape(uint64_t input) const { return entries_[input].shape; }
  [[nodiscard]] uint64_t file_bytes() const;
  [[nodiscard]] uint64_t total_bytes() const { return starts_.back(); }

  /// Throws unless `now` is the stamp that the input had when it was listed.
  void check_stamp(uint64_t input, FileStamp now) const;

  /// Call `lay_out` when all are set.
  void set_shape(uint64_t input, const InputShape& shape) { entries_[input].shape = shape; }
  void set_stamp(uint64_t input, FileStamp stamp) { entries_[input].stamp = stamp; }
  void use_whole_path_as_name(uint64_t input) { entries_[input].name_start = 0; }

  /// Gives it the name that it had in another list: the last `length` bytes of its path.
  void restore_name(uint64_t input, uint64_t length, bool is_from_folder) {
    Entry& entry = entries_[input];
    entry.name_start = narrow<uint16_t>(saturating_sub(entry.path_length, length));
    entry.is_from_folder = is_from_folder;
  }
  /// Before the probe: lets it keep small files in that much memory.
  void keep_small_files(uint64_t memory) {
    small_files_ = std::make_shared<SmallFiles>(size(), memory);
  }
  /// Null unless they are kept.
  [[nodiscard]] SmallFiles* small_files() const { return small_files_.get(); }

  /// Removes the ignored inputs, and lays the others out in the byte space.
  void lay_out();

  [[nodiscard]] Position end_of(uint64_t input) const;

  /// `at`, or if an input ends there, the start of the next one that is not empty.
  [[nodiscard]] Position start_at(Position at) const;

  /// Where a position lies in the byte space. All beyond an input's weight lie at its last byte.
  [[nodiscard]] uint64_t byte_of(Position at) const;

  /// The part for bytes `begin` to `end` of the byte space, of which there must be at least one.
  /// It does not begin at the end of a file. Within one row of Parquet it is empty.
  [[nodiscard]] Part part(uint64_t begin, uint64_t end) const;

  /// "books.jsonl, byte 1048213".
  [[nodiscard]] std::string describe(Position at) const;

  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

  /// The two arrays, as the constructor takes them.
  std::pair<std::vector<char>, std::vector<Entry>> release() && {
    return {std::move(paths_), std::move(entries_)};
  }

 private:
  [[nodiscard]] Position position_in(uint64_t input, uint64_t byte) const;

  std::vector<char> paths_;
  std::vector<Entry> entries_;
  std::vector<uint64_t> starts_{0};
  std::shared_ptr<SmallFiles> small_files_;
};

/// The paths of inputs below the folder that all share, which stay the same when a corpus is moved.
class InputNames {
 public:
  /// `inputs` must outlive this.
  explicit InputNames(const InputList& inputs);

  std::string operator[](uint64_t input) const { return absolute(input).substr(shared_); }

 private:
  [[nodiscard]] std::string absolute(uint64_t input) const;

  const InputList& inputs_;
  fs::path current_folder_;
  size_t shared_ = 0;
};

}  // namespace tokenmill
