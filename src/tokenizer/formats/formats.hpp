#pragma once

// The readers of tokenizer files. Each fills an empty spec.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "tokenizer/config/model_config.hpp"
#include "tokenizer/options.hpp"
#include "tokenizer/source.hpp"
#include "tokenizer/spec.hpp"

namespace tokenmill {

/// An error in a file that the format's own library would reject too.
class MalformedFile : public Error {
 public:
  using Error::Error;
};

/// Throws if a file that starts like this is a Git LFS pointer, a web page or UTF-16.
void refuse_bad_download(std::string_view start, const std::string& origin);

/// Detects the format from the file's name and first few hundred bytes. Calls refuse_bad_download.
ModelFormat format_of_model(std::string_view start, const std::string& origin);

inline constexpr size_t kJsonPadding = 64;

struct ModelBytes {
  ModelFormat format;
  /// Spare capacity of kJsonPadding saves a copy.
  std::string content;
  /// The merges.txt of a vocab.json.
  std::string merges;
};

/// Everything beside the model's own files that decides ids.
struct LoadSettings {
  const TokenizerOptions& options;
  ModelConfig& config;
};

/// Calls the reader of the model's format.
void read_model(ModelBytes model, LoadSettings settings, TokenizerSpec& spec);

void read_hugging_face(std::string bytes, LoadSettings settings, TokenizerSpec& spec);
void read_vocab_json(std::string bytes, std::string_view merges, LoadSettings settings,
                     TokenizerSpec& spec);
void read_vocab_txt(std::string_view bytes, LoadSettings settings, TokenizerSpec& spec);
void read_sentencepiece(std::string_view bytes, LoadSettings settings, TokenizerSpec& spec);
void read_tiktoken(std::string_view bytes, LoadSettings settings, TokenizerSpec& spec);
void read_tekken(std::string bytes, LoadSettings settings, TokenizerSpec& spec);
void read_youtokentome(std::string_view bytes, const TokenizerOptions& options,
                       TokenizerSpec& spec);

/// Builds the spec from a parsed tokenizer.json. `tables.vocabulary` must be the spec's.
void read_tokenizer_json(const JsonTree& file, ModelTables& tables, LoadSettings settings,
                         TokenizerSpec& spec);

/// Completes a spec whose vocabulary is byte-level and whose ids are merge ranks, as in tiktoken.
void use_ranks_as_merges(std::string_view pattern, TokenizerSpec& spec);

/// Throws MalformedFile if `text` is not base64.
std::string from_base64(std::string_view text);

/// Removes and returns the next field, delimited by ASCII whitespace. Empty at the end of `text`.
std::string_view take_field(std::string_view& text);
std::vector<std::string_view> fields_of(std::string_view text);

}  // namespace tokenmill
