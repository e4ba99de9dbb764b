#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace tokenmill {

/// The instruction set with which the tuned encoder finds cut points. All give the same ids.
enum class Kernel : uint8_t { portable, avx2, avx512 };

std::string_view name_of(Kernel kernel);

/// The kernels that this processor runs, slowest first. The portable one is always there.
std::vector<Kernel> supported_kernels();

}  // namespace tokenmill
