#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/file.hpp"
#include "storage/pending_file.hpp"

namespace tokenmill {

/// Records that are not in the dataset, streamed out as JSON Lines.
class RejectedList {
 public:
  explicit RejectedList(const fs::path& path) : file_(path) {}

  void add(std::string_view path, uint64_t offset, std::string_view reason,
           std::string_view problem);
  void commit();

 private:
  PendingFile file_;
  std::string lines_;
};

}  // namespace tokenmill
