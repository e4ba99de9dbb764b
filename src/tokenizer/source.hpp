#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "storage/file.hpp"

namespace tokenmill {

/// The files beside a model that name its BOS and EOS.
inline constexpr std::array<std::string_view, 3> kSettingsFileNames{
    "tokenizer_config.json", "special_tokens_map.json", "config.json"};

/// The file name of a dataset's copy of the model, indexed by ModelFormat.
inline constexpr std::array<std::string_view, 4> kModelFileNames{
    "tokenizer.json", "tokenizer.model", "tokenizer.tiktoken", "yt.model"};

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
