#include <immintrin.h>

#include "tokenizer/simd/avx512.hpp"
#include "tokenizer/simd/vector_kernels.hpp"

namespace tokenmill {
namespace {

struct Hardware {};

}  // namespace

Kernels avx512_kernels() { return vector_kernels<Avx512<Hardware>>(); }

}  // namespace tokenmill
