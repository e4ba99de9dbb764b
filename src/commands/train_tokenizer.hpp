#pragma once

#include <cstdint>

#include "commands/convert.hpp"

namespace tokenmill {

struct TrainOptions {
  CorpusOptions corpus;
  fs::path output;
  uint64_t vocab_size = 0;
  uint64_t sample_size = 256 * kMiB;
  bool overwrite = false;
};

/// Trains a SentencePiece model on a sample spread over the whole corpus. It runs on one rank.
void train_tokenizer(const TrainOptions& options);

}  // namespace tokenmill
