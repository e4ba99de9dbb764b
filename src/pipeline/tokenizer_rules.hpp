#pragma once

#include "cluster/world.hpp"
#include "pipeline/pass_options.hpp"
#include "tokenizer/source.hpp"

namespace tokenmill {

/// The rules for a conversion's tokenizer. They are the first release's if the output is a finished
/// dataset as that release would have made it from this tokenizer, and --overwrite is not given.
/// A rerun then leaves the dataset as it is, and repairs a damaged shard with the same ids.
/// All ranks call it.
TokenizerRules tokenizer_rules_for(const World& world, const PassOptions& options);

}  // namespace tokenmill
