#include "export/packer.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

#include "core/numbers.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kWindowDocuments = 128 * kKiB;

uint64_t window_tokens(uint64_t length) { return std::max(4 * kMiB, 64 * length); }

std::vector<uint32_t> numbers_below(size_t count) {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

uint64_t Packer::memory_for(uint64_t length, size_t id_bytes) {
  constexpr uint64_t kForADocument = sizeof(Held) + 72;  // It may have a row, and a node of a map.
  return (window_tokens(length) + length) * (id_bytes + 1) + kWindowDocuments * kForADocument;
}

Packer::Packer(uint64_t length, size_t id_bytes, DocumentWriter& writer)
    : length_(length), id_bytes_(id_bytes), writer_(writer) {
  held_.reserve(kWindowDocuments);
  ids_.reserve((window_tokens(length) + length) * id_bytes);
  masks_.reserve(window_tokens(length) + length);
}

void Packer::end_document(uint64_t tokens) {
  held_.back().tokens = narrow<uint32_t>(tokens);
  if (held_.size() == kWindowDocuments || ids_.size() / id_bytes_ >= window_tokens(length_))
    write_window(false);
}

// Longest first, each document goes to the fullest row that has room. Returns each row's tokens.
std::vector<uint32_t> Packer::assign_rows() {
  std::vector<uint32_t> order = numbers_below(held_.size());
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t i) { return held_[i].tokens; });
  std::vector<uint32_t> filled;
  std::multimap<uint64_t, uint32_t> rows_by_room;
  for (const uint32_t i : order) {
    Held& document = held_[i];
    if (const auto best = rows_by_room.lower_bound(document.tokens); best != rows_by_room.end()) {
      document.row = best->second;
      rows_by_room.erase(best);
    } else {
      document.row = narrow<uint32_t>(filled.size());
      filled.push_back(0);
    }
    filled[document.row] += document.tokens;
    if (filled[document.row] < length_)
      rows_by_room.emplace(length_ - filled[document.row], document.row);
  }
  return filled;
}

// The emptiest rows get another chance in the next window, of which they take at most a quarter.
std::vector<bool> Packer::rows_to_carry(const std::vector<uint32_t>& filled) const {
  std::vector<uint32_t> documents(filled.size());
  for (const Held& document : held_) ++documents[document.row];
  std::vector<uint32_t> order = numbers_below(filled.size());
  std::ranges::stable_sort(order, {}, [&](uint32_t row) { return filled[row]; });
  std::vector<bool> is_carried(filled.size());
  Amount carried;
  for (const uint32_t row : order) {
    carried += {documents[row], filled[row]};
    if (filled[row] >= length_ - length_ / 200 || carried.documents > kWindowDocuments / 4 ||
        carried.tokens > window_tokens(length_) / 4) {
      break;
    }
    is_carried[row] = true;
  }
  return is_carried;
}

// Rows go out in the order of their first documents, which keeps a shuffle or a mix even.
void Packer::write_window(bool is_last) {
  const std::vector<uint32_t> filled = assign_rows();
  const std::vector<bool> is_carried =
      is_last ? std::vector<bool>(filled.size()) : rows_to_carry(filled);
  std::vector<uint32_t> first_of_row(filled.size(), UINT32_MAX);
  for (uint32_t i = 0; i < held_.size(); ++i)
    first_of_row[held_[i].row] = std::min(first_of_row[held_[i].row], i);
  std::vector<uint32_t> order = numbers_below(held_.size());
  std::ranges::stable_sort(order, {}, [&](uint32_t i) { return first_of_row[held_[i].row]; });
  for (size_t at = 0; at < order.size(); ++at) {
    const auto [number, start, tokens, row] = held_[order[at]];
    if (is_carried[row]) continue;
    writer_.begin_document(number);
    writer_.add_ids(std::string_view(ids_).substr(start * id_bytes_, tokens * id_bytes_));
    if (!masks_.empty()) writer_.add_mask(std::string_view(masks_).substr(start, tokens));
    writer_.end_document(tokens);
    if (at + 1 == order.size() || held_[order[at + 1]].row != row) writer_.end_sequence();
  }

  std::erase_if(held_, [&](const Held& document) { return !is_carried[document.row]; });
  uint64_t end = 0;
  for (Held& document : held_) {
    std::memmove(&ids_[end * id_bytes_], &ids_[document.start * id_bytes_],
                 document.tokens * id_bytes_);
    if (!masks_.empty()) std::memmove(&masks_[end], &masks_[document.start], document.tokens);
    document.start = std::exchange(end, end + document.tokens);
  }
  ids_.resize(end * id_bytes_);
  if (!masks_.empty()) masks_.resize(end);
}

}  // namespace tokenmill
