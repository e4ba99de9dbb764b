#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cluster/world.hpp"
#include "core/length_limit.hpp"
#include "dataset/compression.hpp"
#include "document/chat/chat_options.hpp"
#include "input/read_options.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

/// What every command that reads a corpus is told.
struct CorpusOptions {
  std::vector<std::string> inputs;
  ReadOptions reading;
  bool skip_bad_records = false;
  std::optional<uint64_t> memory_limit;
};

struct ConvertOptions {
  CorpusOptions corpus;
  fs::path tokenizer;
  TokenizerOptions tokenizing;
  fs::path output;
  std::string bos = "auto";
  std::string eos = "auto";
  LengthLimit limit;
  std::optional<ChatOptions> chat;
  fs::path media_folder;
  std::optional<uint64_t> part_size;
  EncoderOptions encoder;
  Compression compression = Compression::none;
  bool overwrite = false;
};

/// Turns a corpus into a dataset, or finishes one. All ranks call it.
void convert(const World& world, const ConvertOptions& options);

}  // namespace tokenmill
