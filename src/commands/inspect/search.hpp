#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "dataset/index.hpp"
#include "pipeline/context.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

/// The first `most` documents whose text contains `sought`, however it is divided into tokens.
/// Special tokens count as their text. All ranks call it, and the leader gets the result.
std::vector<uint64_t> find_documents(const Context& context, const Layout& layout,
                                     const Index& index, const Tokenizer& tokenizer,
                                     std::string_view sought, uint64_t most);

}  // namespace tokenmill
