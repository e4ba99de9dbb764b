#include <immintrin.h>

#include "simd/avx512.hpp"
#include "simd/vector_cuts.hpp"

namespace tokenmill {
namespace {

struct Hardware {};

}  // namespace

size_t find_cuts_avx512(const CutTables& tables, const char* text, size_t size, uint16_t* cuts) {
  return find_cuts<Avx512<Hardware>>(tables, text, size, cuts);
}

}  // namespace tokenmill
