#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tokenizer/simd/kernels.hpp"

namespace tokenmill::test {

/// Those that this processor runs, and the AVX-512 source over SIMDe's emulation.
const std::map<std::string_view, Kernels>& all_kernels();

/// The buffers are exactly as large as the contract says, for the sanitizer to hold it to that.
template <class Cut>
std::vector<uint16_t> cuts_by(const std::string& text, Cut cut) {
  const std::string joined = std::string(3, '\0') + text + std::string(kKernelPadding, '\xF7');
  const std::vector<char> padded(joined.begin(), joined.end());
  std::vector<uint16_t> cuts(text.size() + kKernelPadding);
  cuts.resize(cut(padded.data() + 3, text.size(), cuts.data()));
  return cuts;
}

}  // namespace tokenmill::test
