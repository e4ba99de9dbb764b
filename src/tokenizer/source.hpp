#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/tokenizer_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {

/// The files that make up a tokenizer.
struct TokenizerSource {
  /// `path` is a file, a model folder, or the name of a model in the local Hugging Face cache.
  static TokenizerSource find(const fs::path& path);

  /// An upper bound on the memory needed for loading. Throws if the file is clearly no tokenizer.
  [[nodiscard]] uint64_t memory_to_load() const;

  fs::path model;
  std::vector<fs::path> settings;
};

}  // namespace tokenmill
