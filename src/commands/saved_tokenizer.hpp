#pragma once

#include "checkpoint/job_options.hpp"
#include "dataset/index.hpp"
#include "document/chat/chat_options.hpp"

namespace tokenmill {

/// What makes a dataset's copy of its tokenizer the one that was used.
inline TokenizerOptions tokenizer_options_of(const Index& index) {
  TokenizerOptions options = tokenizing_in(index.job).options;
  if (const auto definition = template_in(index.job)) add_template_tokens(*definition, options);
  return options;
}

}  // namespace tokenmill
