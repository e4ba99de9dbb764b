#pragma once

// The options that decide a dataset's content, and the line of JSON in which it keeps them.

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/length_limit.hpp"
#include "core/token_sink.hpp"
#include "input/read_options.hpp"
#include "tokenizer/options.hpp"

namespace tokenmill {

/// What decides the ids of a text.
struct Tokenizing {
  uint64_t model_hash = 0;
  TokenizerOptions options;
  std::optional<TokenId> bos;
  std::optional<TokenId> eos;
  LengthLimit limit;
};

/// `chat` is a JSON object with the options of a template, if there is one.
std::string options_json(const Tokenizing& tokenizing, const ReadOptions& reading,
                         const std::string& chat = "{}");

/// These read it back. What the JSON lacks has its default.
Tokenizing tokenizing_in(const std::string& json);
ReadOptions reading_in(const std::string& json);

/// How a dataset with the options `saved` differs, as "was made with ...".
std::string option_difference(const std::string& saved, const std::string& current);

/// The same, if ids would mean something else under the two.
std::optional<std::string> token_difference(const std::string& saved, const std::string& current);

/// The options of merged datasets: those that all share, and the datasets' digests.
std::string merged_options(std::span<const std::string> jsons,
                           std::span<const std::string> digests);

bool is_merged(const std::string& json);

}  // namespace tokenmill
