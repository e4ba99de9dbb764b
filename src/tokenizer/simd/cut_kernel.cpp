#include "simd/cut_kernel.hpp"

#include <algorithm>

#include "tokenmill/core/error.hpp"

namespace tokenmill {
namespace {

// Each row of 16 becomes its difference from the row before, starting afresh at each quarter or
// half that vector_cuts.hpp looks up on its own.
CutTables::Table row_differences(const CutTables::Table& table) {
  CutTables::Table rows = table;
  for (size_t byte = 16; byte < table.size(); ++byte) {
    const size_t row = byte / 16;
    if (row != 8 && row != 12) rows[byte] ^= table[byte - 16];
  }
  return rows;
}

}  // namespace

void CutTables::prepare() {
  group_rows = row_differences(group);
  cuttable_rows = row_differences(cuttable);
}

size_t find_cuts_portable(const CutTables& tables, const char* text, size_t size, uint16_t* cuts) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(text);
  size_t count = 0;
  for (size_t at = 1; at < size; ++at) {
    cuts[count] = static_cast<uint16_t>(at);
    count += (tables.group[bytes[at - 1]] & tables.cuttable[bytes[at]]) != 0 ? 1 : 0;
  }
  return count;
}

std::string_view name_of(Kernel kernel) {
  constexpr std::array<std::string_view, 3> kNames{"portable", "avx2", "avx512"};
  return kNames[static_cast<size_t>(kernel)];
}

std::vector<Kernel> supported_kernels() {
  std::vector<Kernel> kernels{Kernel::portable};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
      __builtin_cpu_supports("popcnt")) {
    kernels.push_back(Kernel::avx2);
    if (__builtin_cpu_supports("avx512bw")) kernels.push_back(Kernel::avx512);
  }
#endif
  return kernels;
}

CutKernel cut_kernel(Kernel kernel) {
  const std::vector<Kernel> supported = supported_kernels();
  if (std::find(supported.begin(), supported.end(), kernel) == supported.end()) {
    throw Error("this processor cannot run the {} kernel; leave out --encoder", name_of(kernel));
  }
#ifdef __x86_64__
  if (kernel == Kernel::avx2) return find_cuts_avx2;
  if (kernel == Kernel::avx512) return find_cuts_avx512;
#endif
  return find_cuts_portable;
}

}  // namespace tokenmill
