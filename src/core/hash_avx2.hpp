#pragma once

#include <cstdint>
#include <string_view>

namespace tokenmill {

/// xxHash's own code, compiled for AVX2. Many builds of the library have only SSE2, with which
/// the checksums take a twelfth of a fast job's time.
uint64_t hash_with_avx2(std::string_view bytes);
/// `state` is an XXH3_state_t.
void add_with_avx2(void* state, std::string_view bytes);

}  // namespace tokenmill
