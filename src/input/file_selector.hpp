#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "input/glob.hpp"

namespace tokenmill {

/// Applies --include and --exclude while inputs are listed, and says afterwards what they did.
class FileSelector {
 public:
  /// `selection` must outlive this.
  explicit FileSelector(const FileSelection& selection) : selection_(selection) {}

  /// Whether the walk passes over a file or folder. `name` is relative to the input that was named.
  bool excludes(std::string_view name);

  /// Whether a file is read. An archive need not match --include, since its members may.
  bool takes(std::string_view name);

  [[nodiscard]] bool has_left_out() const { return left_out_ > 0; }
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  bool matches_any(const std::vector<std::string>& patterns, std::string_view name);
  void leave_out(std::string_view name);

  const FileSelection& selection_;
  std::set<const std::string*> matched_;
  uint64_t left_out_ = 0;
  std::string example_;
  bool has_archive_ = false;
};

}  // namespace tokenmill
