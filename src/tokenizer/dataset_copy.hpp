#pragma once

#include "tokenizer/source.hpp"

namespace tokenmill {

/// The rules for decoding with the tokenizer at `path`. A dataset's copy of its tokenizer needs the
/// rules that made the dataset's ids, which the job file beside the copy tells.
TokenizerRules rules_for_decoding(const fs::path& path);

}  // namespace tokenmill
