#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace tokenmill {

/// The SIMD instruction set that the tuned encoder uses to find cut points. All give the same ids.
enum class Kernel : uint8_t { portable, avx2, avx512 };

std::string_view name_of(Kernel kernel);

/// The kernels that this CPU supports, slowest first. Always includes the portable kernel.
std::vector<Kernel> supported_kernels();

}  // namespace tokenmill
