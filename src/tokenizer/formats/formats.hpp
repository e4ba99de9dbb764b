#pragma once

// The readers of tokenizer files. Each fills an empty spec.

#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "tokenizer/options.hpp"
#include "tokenizer/spec.hpp"

namespace tokenmill {

/// In the order of kModelFileNames.
enum class ModelFormat : uint8_t { hugging_face, sentencepiece, tiktoken, youtokentome };

/// An error in a file that the format's own library would reject too.
class MalformedFile : public Error {
 public:
  using Error::Error;
};

/// Detects the format from the first few hundred bytes. Throws if it is clearly not a tokenizer.
ModelFormat format_of_model(std::string_view start, const std::string& origin);

/// Spare capacity of kJsonPadding in `bytes` saves a copy.
inline constexpr size_t kJsonPadding = 64;
void read_hugging_face(std::string bytes, TokenizerSpec& spec);
void read_sentencepiece(std::string_view bytes, const TokenizerOptions& options,
                        TokenizerSpec& spec);
void read_tiktoken(std::string_view bytes, const TokenizerOptions& options, TokenizerSpec& spec);
void read_youtokentome(std::string_view bytes, const TokenizerOptions& options,
                       TokenizerSpec& spec);

/// Throws MalformedFile if `text` is not base64.
std::string from_base64(std::string_view text);

/// Removes and returns the next field, delimited by ASCII whitespace. Empty at the end of `text`.
std::string_view take_field(std::string_view& text);

}  // namespace tokenmill
