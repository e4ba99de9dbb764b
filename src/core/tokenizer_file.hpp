#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace tokenmill {

/// The files beside a model that name its BOS and EOS.
inline constexpr std::array<std::string_view, 3> kSettingsFileNames{
    "tokenizer_config.json", "special_tokens_map.json", "config.json"};

/// The names under which a dataset keeps a model, by its format.
inline constexpr std::array<std::string_view, 4> kModelFileNames{
    "tokenizer.json", "tokenizer.model", "tokenizer.tiktoken", "yt.model"};

/// One of a tokenizer's files, as it was when it was read.
struct TokenizerFile {
  std::filesystem::path path;
  std::string name_of_copy;
  uint64_t hash = 0;
};

}  // namespace tokenmill
