#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "commands/command.hpp"
#include "input/corpus_options.hpp"

namespace tokenmill {

struct TrainOptions {
  CorpusOptions corpus;
  fs::path output;
  uint64_t vocab_size = 0;
  uint64_t sample_size = 0;
  std::optional<uint64_t> memory_limit;
  bool overwrite = false;
};

/// Trains a SentencePiece model on a sample spread over the whole corpus. It runs on one rank.
std::string train_tokenizer(Console& console, const TrainOptions& options);

Command train_tokenizer_command();

}  // namespace tokenmill
