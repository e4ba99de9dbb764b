#include "tokenizer/split/wide_cuts.hpp"

#include <array>

#include "core/utf8.hpp"
#include "tokenizer/split/kinds.hpp"

namespace tokenmill {
namespace {

constexpr size_t kWide = 3;

bool is_wide_lead(char byte) { return (static_cast<unsigned char>(byte) & 0xF0U) == 0xE0U; }

/// Calls `visit` with each three-byte sequence that has these bytes, from its byte `first` on.
template <class Visit>
void for_each_completion(std::string_view known, size_t first, Visit visit) {
  std::array<char, kWide> bytes{};
  const auto fill = [&](const auto& self, size_t at) -> void {
    if (at == kWide) return visit(std::string_view(bytes.data(), kWide));
    const bool is_known = at >= first && at - first < known.size();
    const unsigned lowest = at == 0 ? 0xE0 : 0x80;
    for (unsigned i = 0; i < (is_known ? 1U : (at == 0 ? 16U : 64U)); ++i) {
      bytes[at] = is_known ? known[at - first] : static_cast<char>(lowest + i);
      self(self, at + 1);
    }
  };
  fill(fill, 0);
}

}  // namespace

WideCuts::WideCuts() {
  const CodePointTable& kinds = kinds::table();
  for (char32_t character = 0x800; character < sides_.size(); ++character) {
    if ((kinds::kLetters >> kinds[character] & 1) != 0)
      sides_[character] = WideTables::kCutBefore | WideTables::kCutAfter;
  }
}

void WideCuts::add_token(std::string_view bytes) {
  for (size_t at = 1; at < bytes.size(); ++at) {
    if (!is_wide_lead(bytes[at])) continue;
    const size_t start = at < kWide ? 0 : at - kWide;
    const std::string_view left = bytes.substr(start, at - start);
    const bool may_be_wide =
        left.size() == kWide ? is_wide_lead(left[0]) : is_continuation(left[0]);
    if (may_be_wide && is_continuation(left.back())) add_join(left, bytes.substr(at, kWide));
  }
}

// A token may hold only a part of either letter. It then joins all the letters that have that part.
// If those make too many pairs, one side's letters are never cut on that side.
void WideCuts::add_join(std::string_view left, std::string_view right) {
  const auto forbid = [&](uint8_t side) {
    return [this, side](std::string_view letter) {
      sides_[WideTables::code_at(letter.data())] &= static_cast<uint8_t>(~side);
    };
  };
  if (left.size() + right.size() < 2 * kWide - 1) {
    if (right.size() > left.size())
      return for_each_completion(right, 0, forbid(WideTables::kCutBefore));
    return for_each_completion(left, kWide - left.size(), forbid(WideTables::kCutAfter));
  }
  for_each_completion(left, kWide - left.size(), [&](std::string_view first) {
    for_each_completion(right, 0, [&](std::string_view second) {
      std::array<char, 2 * kWide> pair{};
      first.copy(pair.data(), kWide);
      second.copy(&pair[kWide], kWide);
      const size_t bit = CutTables::wide_bit(&pair[kWide]);
      joined_[bit / 64] |= uint64_t{1} << (bit % 64);
    });
  });
}

void WideCuts::keep_from_standing_alone(std::string_view bytes) {
  if (bytes.size() < kWide) return;
  const char* const last = bytes.data() + bytes.size() - kWide;
  if (is_wide_lead(bytes[0])) sides_[WideTables::code_at(bytes.data())] &= WideTables::kCutAfter;
  if (is_wide_lead(*last)) sides_[WideTables::code_at(last)] &= WideTables::kCutBefore;
}

}  // namespace tokenmill
