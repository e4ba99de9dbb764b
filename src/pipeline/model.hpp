#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cluster/world.hpp"
#include "core/memory_budget.hpp"
#include "document/document_builder.hpp"
#include "document/model_options.hpp"

namespace tokenmill {

/// A loaded tokenizer, and the rules by which records become documents.
struct Model {
  std::unique_ptr<Tokenizer> tokenizer;
  EncoderOptions encoder;
  DocumentRules rules;
  /// The tokenizer was loaded by the first release's rules, and the current rules differ for it.
  bool has_old_ids = false;

  /// The files of a dataset's tokenizer folder.
  [[nodiscard]] std::vector<TokenizerFile> files_to_copy() const;

  /// An encoder with a word cache of `cache_bytes`.
  [[nodiscard]] std::unique_ptr<Encoder> make_encoder(uint64_t cache_bytes) const {
    EncoderOptions options = encoder;
    options.cache_bytes = cache_bytes;
    return tokenizer->make_encoder(options);
  }
};

/// A model whose files are found but not yet loaded.
struct ModelSource {
  TokenizerSource tokenizer;
  DocumentRules rules;
  uint64_t memory_to_load = 0;
};

/// Charges `budget` for loading, so that a limit that is too low is refused before memory is used.
ModelSource find_model(const World& world, const ModelOptions& options, TokenizerRules rules,
                       MemoryBudget& budget);

/// Replaces the charge for loading by the memory that the tokenizer keeps, which is far less.
Model load_model(const World& world, const ModelOptions& options, const ModelSource& source,
                 MemoryBudget& budget);

}  // namespace tokenmill
