#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "input/input_list.hpp"

namespace tokenmill {

/// Recognizes the files that tools write beside their data, and that are never data themselves:
/// those of Spark, Hadoop and Arrow, of Hugging Face's `save_to_disk`, and of a tokenmill dataset.
///
/// A shell pattern names such files like any other, so they are recognized however they were
/// listed. Only a file that is the sole input, or a folder that holds all inputs, is taken as
/// meant.
class Bookkeeping {
 public:
  /// `inputs` must outlive this.
  explicit Bookkeeping(const InputList& inputs) : inputs_(inputs) {}

  bool contains(uint64_t input);

 private:
  bool is_stale_shard(std::string_view path);

  const InputList& inputs_;
  std::optional<InputNames> names_;  // Made only if a path is suspect, since it visits all inputs.
  std::string_view plain_folder_;    // The last whose path has none of those names.
  // The last state.json that was looked for, and its text.
  std::string state_path_;
  std::string state_;
};

/// The same for a member of an archive, by its name alone.
bool is_bookkeeping_member(std::string_view name);

}  // namespace tokenmill
