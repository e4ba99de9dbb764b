#include "core/hash_avx2.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tokenmill {

uint64_t hash_with_avx2(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

void add_with_avx2(void* state, std::string_view bytes) {
  XXH3_64bits_update(static_cast<XXH3_state_t*>(state), bytes.data(), bytes.size());
}

}  // namespace tokenmill
