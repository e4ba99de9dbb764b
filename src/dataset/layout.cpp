#include "dataset/layout.hpp"

#include "core/numbers.hpp"
#include "storage/pending_file.hpp"

namespace tokenmill {
namespace {

constexpr size_t kInputDigits = 9;
constexpr size_t kOffsetDigits = 15;

std::string stem(Position begin) {
  return fmt::format("{:0{}}-{:0{}}", begin.input, kInputDigits, begin.offset, kOffsetDigits);
}

}  // namespace

fs::path Layout::rejected(Position begin) const { return rejected() / (stem(begin) + ".jsonl"); }

fs::path Layout::removed(Position begin) const { return removed() / (stem(begin) + ".jsonl"); }

std::string Layout::shard_name(Position begin) { return "shards/" + stem(begin) + ".h5"; }

std::optional<Position> Layout::position_in(std::string_view file_name) {
  constexpr size_t kStem = kInputDigits + 1 + kOffsetDigits;
  file_name = target_of_partial(file_name).value_or(file_name);
  if (file_name.size() < kStem || file_name[kInputDigits] != '-') return {};
  const std::string_view extension = file_name.substr(kStem);
  const auto input = parse_count(file_name.substr(0, kInputDigits));
  const auto offset = parse_count(file_name.substr(kInputDigits + 1, kOffsetDigits));
  if (!input || !offset || (extension != ".h5" && extension != ".jsonl")) return {};
  return Position{*input, *offset};
}

}  // namespace tokenmill
