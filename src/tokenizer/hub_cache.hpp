#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/remote/hub.hpp"

// Tokenizers that are named as on the Hugging Face hub, and the two caches that hold them. That of
// huggingface_hub is only read, since its layout still changes. Ours lies in its folder for assets.

namespace tokenmill {

/// The model that --tokenizer names as NAME, ORG/NAME or ORG/NAME@REVISION. Unset if the value is a
/// local path, or looks like one.
std::optional<HubRepository> hub_model_named(const fs::path& value);

/// The folder of that revision in either cache. Its name is the commit. It needs no network.
std::optional<fs::path> find_cached_model(const HubRepository& model);

/// Throws the error for a model that is not cached and cannot be downloaded now.
[[noreturn]] void throw_not_cached(const HubRepository& model);

/// Downloads the tokenizer's files at one commit into our cache, and returns their folder.
fs::path download_model(const HubRepository& model);

/// The files of a cached folder that a conversion may read, relative to it.
std::vector<std::string> tokenizer_files_of(const fs::path& folder);

/// Where our cache has a commit. Call `mark_cached` when all of its files are there.
fs::path own_cache_folder(const HubRepository& model, const std::string& commit);
void mark_cached(const HubRepository& model, const std::string& commit);

}  // namespace tokenmill
