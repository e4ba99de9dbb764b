#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "document/document_builder.hpp"
#include "input/input_list.hpp"
#include "input/read_options.hpp"

namespace tokenmill {

/// A warning if the template does not suit the model. For a built-in or JSON template: the model's
/// folder has a chat template that renders one of the first records as another text. For a Jinja
/// template: the tag that ends an answer is no token. `memory` is the share for a large record.
std::optional<std::string> compare_with_model_template(const InputList& inputs,
                                                       const ReadOptions& reading,
                                                       const DocumentRules& rules,
                                                       const Tokenizer& tokenizer, uint64_t memory);

}  // namespace tokenmill
