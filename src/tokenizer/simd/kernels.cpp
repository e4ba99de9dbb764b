#include "tokenizer/simd/kernels.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "core/utf8.hpp"

namespace tokenmill {
namespace {

// Replaces each row of 16 with its XOR with the previous row. Rows 8 and 12 are kept as they are,
// because vector_kernels.hpp starts separate lookups there.
CutTables::Table row_differences(const CutTables::Table& table) {
  CutTables::Table rows = table;
  for (size_t byte = 16; byte < table.size(); ++byte) {
    const size_t row = byte / 16;
    if (row != 8 && row != 12) rows[byte] ^= table[byte - 16];
  }
  return rows;
}

size_t pair_cuts_portable(const CutTables& tables, const char* text, size_t size, uint16_t* cuts) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(text);
  size_t count = 0;
  for (size_t at = 1; at < size; ++at) {
    cuts[count] = static_cast<uint16_t>(at);
    bool is_cut = (tables.group[bytes[at - 1]] & tables.cuttable[bytes[at]]) != 0;
    if (tables.joined_wide != nullptr && bytes[at] >= 0xE0 && (bytes + at)[-3] >= 0xE0) {
      const size_t bit = CutTables::wide_bit(text + at);
      is_cut = is_cut || (tables.joined_wide[bit / 64] >> (bit % 64) & 1U) == 0;
    }
    count += is_cut ? 1 : 0;
  }
  return count;
}

size_t pattern_cuts_portable(const PatternTables& tables, const char* text, size_t size,
                             uint16_t* cuts) {
  const auto take_kind = [&](std::string_view& rest) {
    if (rest.empty()) return PatternTables::kOutside;
    const char32_t character = take_character(rest);
    return tables.values[tables.starts[character / 256] + character % 256];
  };
  const auto& rules = tables.rules;
  std::string_view rest(text, size);
  uint8_t earlier = PatternTables::kOutside;
  uint8_t before = earlier;
  uint8_t own = take_kind(rest);
  size_t count = 0;
  for (size_t at = 0; at < size;) {
    const size_t end = size - rest.size();
    const bool wide = end - at > 1;
    const uint8_t next = take_kind(rest);
    const int allowed =
        rules[0][earlier] & rules[1][before] & rules[2][own] & rules[3][wide ? own : next];
    cuts[count] = static_cast<uint16_t>(at);
    const bool cuts_word = tables.wide.joined != nullptr && end - at == 3 && at >= 3 &&
                           (text[at - 3] & 0xF0) == 0xE0 && tables.wide.may_cut(text + at) != 0;
    count += (allowed != 0 || cuts_word) && at > 0 ? 1 : 0;
    earlier = wide ? own : before;
    before = own;
    own = next;
    at = end;
  }
  return count;
}

size_t find_pair_portable(const PairTables& tables, const char* text, size_t size) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(text);
  for (size_t at = 0; at < size; ++at) {
    const size_t second = at + 1 < size ? bytes[at + 1] : 0;
    if ((tables.pairs[size_t{4} * bytes[at] + second / 64] >> (second % 64) & 1U) != 0) return at;
  }
  return size;
}

}  // namespace

size_t CutTables::wide_bit(const char* boundary) {
  uint64_t bytes = 0;
  std::memcpy(&bytes, boundary - 3, 6);
  return bytes * kWideFactor >> (64 - kWideBits);
}

void CutTables::prepare() {
  group_rows = row_differences(group);
  cuttable_rows = row_differences(cuttable);
}

void PatternTables::prepare() {
  const auto kind_of = [&](char32_t code) { return values[starts[code / 256] + code % 256]; };
  const auto common_kind = [&](char32_t first, char32_t count) {
    const uint8_t kind = kind_of(first);
    for (char32_t code = first; code < first + count; ++code) {
      for (const auto& rule : rules) {
        if (rule[kind_of(code)] != rule[kind]) return kMixed;
      }
    }
    return kind;
  };
  std::array<CutTables::Table, 3> kinds{};
  std::copy_n(values + starts[0], 128, kinds[0].begin());
  for (char32_t lead = 0xC0; lead < 0x100; ++lead) {
    uint8_t kind = kMixed;
    if (lead < 0xF0)
      kind = lead < 0xE0 ? common_kind(lead % 32 << 6U, 64) : common_kind(lead % 16 << 12U, 4096);
    kinds[0][lead] = kind;
    kinds[1][lead] = static_cast<uint8_t>(kind | 0x80U);
    if (lead >= 0xE0) kinds[2][lead] = kinds[1][lead];
  }
  std::transform(kinds.begin(), kinds.end(), rows.begin(), row_differences);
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

Kernels kernels_for(Kernel kernel) {
  const std::vector<Kernel> supported = supported_kernels();
  if (std::find(supported.begin(), supported.end(), kernel) == supported.end()) {
    throw Error("this processor cannot run the {} kernel; leave out --encoder", name_of(kernel));
  }
#ifdef __x86_64__
  if (kernel == Kernel::avx2) return avx2_kernels();
  if (kernel == Kernel::avx512) {
    Kernels kernels = avx512_kernels();
    if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512dq"))
      kernels.probe_front = avx512_front_probes();
    return kernels;
  }
#endif
  return {pair_cuts_portable, pattern_cuts_portable, find_pair_portable};
}

}  // namespace tokenmill
