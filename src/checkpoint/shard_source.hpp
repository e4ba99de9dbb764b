#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dataset/array.hpp"
#include "dataset/shard_reader.hpp"
#include "input/read_hash_log.hpp"

namespace tokenmill {

/// What a shard was made from, kept in it so that a later run can tell whether it still holds.
class ShardSource {
 public:
  ShardSource(std::string options_json, const fs::path& media_folder, const InputList& inputs,
              const Part& part, std::vector<Extent> extents);
  explicit ShardSource(const ShardReader& shard);

  [[nodiscard]] const std::string& options_json() const { return options_json_; }
  /// Where relative paths of inputs started from.
  [[nodiscard]] fs::path working_folder() const { return working_folder_; }

  /// As --media-dir gave it. Empty for the folder of each input.
  [[nodiscard]] fs::path media_folder() const { return media_folder_; }

  /// Views of this object, to be stored with the shard.
  [[nodiscard]] std::vector<Array> arrays() const;

  /// An input that is no longer as the shard read it. One of the same size with a new time stamp or
  /// path is read again to tell, and so are those in the sorted list `unverified`.
  [[nodiscard]] std::optional<uint64_t> changed_input(const InputList& inputs,
                                                      std::span<const uint64_t> unverified,
                                                      ExtentChecker& checker) const;

  /// The number of the first input, from `first` on, that the shard's run knew as `path`. It holds
  /// wherever the corpus is now.
  [[nodiscard]] std::optional<uint64_t> input_named(std::string_view path, uint64_t first) const;

  /// Whether the shard's run knew an input as exactly `path`.
  [[nodiscard]] bool is_input(std::string_view path) const;

  /// Tells the input that the shard's run knew as `path` from other files: a hash of its absolute
  /// path and its size.
  [[nodiscard]] uint64_t identity_of(std::string_view path) const;

 private:
  struct InputStamp {
    FileStamp stamp;
    // Files of one size and time may lie side by side, as `split` leaves them.
    uint64_t path_hash = 0;

    static InputStamp of(const InputList& inputs, uint64_t input, const fs::path& folder);
    bool operator==(const InputStamp&) const = default;
  };

  std::string options_json_;
  std::string working_folder_;
  std::string media_folder_;
  uint64_t first_input_;
  std::vector<InputStamp> stamps_;  // Of each input of the part, empty ones too.
  std::vector<Extent> extents_;
};

}  // namespace tokenmill
