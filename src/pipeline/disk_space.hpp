#pragma once

#include <cstdint>

#include "pipeline/context.hpp"
#include "pipeline/output.hpp"
#include "pipeline/pass.hpp"

namespace tokenmill {

/// Warns if the shards for `bytes` of the corpus will not fit on the disk, or for S3 says where
/// they wait. All ranks call it.
void warn_of_full_disk(const Context& context, const Pass& pass, const Output& output,
                       uint64_t bytes);

}  // namespace tokenmill
