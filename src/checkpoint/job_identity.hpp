#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "checkpoint/job_options.hpp"
#include "input/input_list.hpp"

namespace tokenmill {

/// What makes two runs the same job: the tokenizer, the options that decide content, and the names
/// of the inputs below the folder that they share, so that a corpus may be moved.
class JobIdentity {
 public:
  /// `inputs` must outlive this.
  JobIdentity(std::string options_json, const InputList& inputs);

  [[nodiscard]] const std::string& options_json() const { return options_json_; }

  /// A hash of all of it, which each shard carries.
  [[nodiscard]] uint64_t fingerprint() const { return fingerprint_; }

  /// Writes the options, then a line for each input.
  void save(const fs::path& path) const;

  /// Whether `path` is a file that `save` wrote, for any job.
  static bool is_saved_at(const fs::path& path);

  /// How the job saved at `path` differs from this one, as "was made with ...", if it does.
  [[nodiscard]] std::optional<std::string> difference_from(const fs::path& path) const;

 private:
  [[nodiscard]] std::string input_line(uint64_t input) const;

  const InputList& inputs_;
  InputNames names_;
  std::string options_json_;
  uint64_t fingerprint_ = 0;
};

}  // namespace tokenmill
