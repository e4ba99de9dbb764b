#pragma once

#include <string>

#include "dataset/shard_reader.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

/// The members of a JSON object, without its braces.
std::string document_json(const Tokenizer& tokenizer, const Document& document);

/// "from FILE, position N", then lines with its ids and its text.
std::string describe_document(const Tokenizer& tokenizer, const Document& document);

}  // namespace tokenmill
