#include "core/tokenizer_file.hpp"

#include <algorithm>

#include "core/hash.hpp"

namespace tokenmill {

uint64_t model_hash_of(std::span<const TokenizerFile> files) {
  const TokenizerFile& model = files.front();
  const auto merges = std::ranges::find(files, kMergesFile, &TokenizerFile::name_of_copy);
  if (model.name_of_copy != "vocab.json" || merges == files.end()) return model.hash;
  return hash_bytes(format_hash(model.hash) + format_hash(merges->hash));
}

}  // namespace tokenmill
