#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/tokenizer_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {

enum class ModelFormat : uint8_t {
  hugging_face,
  sentencepiece,
  tiktoken,
  youtokentome,
  tekken,
  vocab_json,
  vocab_txt,
};

/// Which settings of a model folder are applied.
enum class TokenizerRules : uint8_t {
  /// Only the names of the BOS and EOS, as in the first release. A dataset whose job has no
  /// settings hash has the ids of these rules.
  first_release,
  /// Everything that AutoTokenizer reads.
  current,
};

/// The files that make up a tokenizer.
struct TokenizerSource {
  struct Item {
    enum class Role : uint8_t { model, merges, settings, chat_template };

    Role role;
    fs::path path;
    /// The file's path below a dataset's tokenizer folder.
    std::string name_of_copy;
  };

  /// `path` is a file, a model folder, or the name of a model in the local Hugging Face cache.
  /// Throws if the model's file is clearly no tokenizer.
  static TokenizerSource find(const fs::path& path, TokenizerRules rules = TokenizerRules::current);

  /// An upper bound on the memory needed for loading.
  [[nodiscard]] uint64_t memory_to_load() const;

  fs::path model;
  ModelFormat format = ModelFormat::hugging_face;
  TokenizerRules rules = TokenizerRules::current;
  /// The path named a folder, and not the model's file.
  bool is_whole_folder = false;
  /// The model comes first.
  std::vector<Item> files;
};

}  // namespace tokenmill
