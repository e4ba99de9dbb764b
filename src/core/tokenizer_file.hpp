// The files of a tokenizer, as a model folder and a dataset's copy name them.

#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tokenmill {

/// The name of a model's copy, indexed by ModelFormat. A folder is searched in this order too.
inline constexpr std::array<std::string_view, 7> kModelFileNames{
    "tokenizer.json", "tokenizer.model", "tokenizer.tiktoken", "yt.model",
    "tekken.json",    "vocab.json",      "vocab.txt"};
/// The name under which AutoTokenizer finds a tiktoken file, besides tokenizer.model.
inline constexpr std::string_view kRankFile = "tiktoken.model";
/// The second half of a model whose first half is a vocab.json.
inline constexpr std::string_view kMergesFile = "merges.txt";

/// The files beside a model that configure it.
inline constexpr std::string_view kTokenizerConfigFile = "tokenizer_config.json";
inline constexpr std::string_view kSpecialTokensFile = "special_tokens_map.json";
inline constexpr std::string_view kModelConfigFile = "config.json";
inline constexpr std::string_view kAddedTokensFile = "added_tokens.json";
inline constexpr std::array kSettingsFileNames{kTokenizerConfigFile, kSpecialTokensFile,
                                               kModelConfigFile, kAddedTokensFile};

/// Where a model folder keeps its default chat template, and its other *.jinja templates.
inline constexpr std::array<std::string_view, 2> kChatTemplateNames{"chat_template.jinja",
                                                                    "chat_template.json"};
inline constexpr std::string_view kChatTemplateFolder = "additional_chat_templates";

/// The key under which a job records the hash of the tokenizer settings that change ids.
inline constexpr const char* kSettingsHashKey = "tokenizer_settings_xxh3";

/// One of a tokenizer's files, with the hash that it had when it was loaded.
struct TokenizerFile {
  std::filesystem::path path;
  /// Its path below a dataset's tokenizer folder.
  std::string name_of_copy;
  uint64_t hash = 0;
  /// If set, the copy has this content instead of the bytes at `path`, and `hash` is its hash.
  std::optional<std::string> edited = std::nullopt;
};

/// Identifies a model: the hash of the first file, or of vocab.json and merges.txt together.
uint64_t model_hash_of(std::span<const TokenizerFile> files);

}  // namespace tokenmill
