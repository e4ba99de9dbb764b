#include "all_kernels.hpp"

#if defined(__clang__) && defined(__SSE2__)
#include <emmintrin.h>
#define __m128bh unused_m128bh  // New Clangs have declared it, and old SIMDes do so again.
#endif
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#include "tokenizer/simd/avx512.hpp"
#include "tokenizer/simd/vector_kernels.hpp"

namespace tokenmill::test {
namespace {

struct Emulated {};

}  // namespace

const std::map<std::string_view, Kernels>& all_kernels() {
  static const auto all = [] {
    std::map<std::string_view, Kernels> kernels{
        {"emulated avx512", vector_kernels<Avx512<Emulated>>()}};
    for (const Kernel kernel : supported_kernels()) kernels[name_of(kernel)] = kernels_for(kernel);
    return kernels;
  }();
  return all;
}

}  // namespace tokenmill::test
