#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "dataset/shard_reader.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

nlohmann::ordered_json document_json(const Tokenizer& tokenizer, const Document& document);

/// "from FILE, position N", then lines with its ids and its text.
std::string describe_document(const Tokenizer& tokenizer, const Document& document);

}  // namespace tokenmill
