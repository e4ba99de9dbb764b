#include "tokenizer/vocabulary.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/hash.hpp"
#include "core/numbers.hpp"

namespace tokenmill {
namespace {

uint32_t token_hash(std::string_view text) {
  return static_cast<uint32_t>(hash_bytes(text)) | 1U << 31U;
}

}  // namespace

size_t Vocabulary::slot_for(std::string_view text, uint32_t hash) const {
  for (size_t at = hash;; ++at) {
    at &= slots_.size() - 1;
    const Slot& slot = slots_[at];
    if (slot.hash == 0 || (slot.hash == hash && text_of(slot.range) == text)) return at;
  }
}

void Vocabulary::reserve(size_t count) {
  if (count <= slots_.size() / 4 * 3) return;
  const size_t size = std::bit_ceil(std::min<size_t>(count, kMaxTokens) / 3 * 4 + 4);
  for (const Slot& slot :
       std::exchange(slots_, std::vector<Slot>(std::max(size, 2 * slots_.size())))) {
    if (slot.hash != 0) slots_[slot_for(text_of(slot.range), slot.hash)] = slot;
  }
}

void Vocabulary::prefetch(std::string_view text) const {
  __builtin_prefetch(&slots_[token_hash(text) & (slots_.size() - 1)]);
}

void Vocabulary::add(std::string_view text, uint64_t id) {
  if (id >= kMaxTokens) {
    throw Error("it has the id {}, and ids must be under {}", id, format_count(kMaxTokens));
  }
  reserve(distinct_ + 1);
  const TextRange range{narrow<uint32_t>(texts_.size()), narrow<uint32_t>(text.size())};
  const uint32_t hash = token_hash(text);
  Slot& slot = slots_[slot_for(text, hash)];
  if (slot.hash == 0) ++distinct_;
  slot = {hash, static_cast<TokenId>(id), range};
  longest_ = std::max(longest_, text.size());
  texts_ += text;
  if (id >= by_id_.size()) by_id_.resize(id + 1);
  has_shared_ids_ = has_shared_ids_ || by_id_[id].length > 0;
  by_id_[id] = range;
}

std::optional<TokenId> Vocabulary::find(std::string_view text) const {
  const uint32_t hash = token_hash(text);
  const Slot& slot = slots_[slot_for(text, hash)];
  return slot.hash == 0 ? std::nullopt : std::optional(slot.id);
}

std::optional<TokenId> Vocabulary::find_byte(char byte) const {
  return find(fmt::format("<0x{:02X}>", static_cast<unsigned char>(byte)));
}

Trie Vocabulary::trie() const {
  std::vector<Trie::Entry> entries;
  entries.reserve(distinct_);
  for (const Slot& slot : slots_) {
    if (slot.hash != 0) entries.push_back({text_of(slot.range), slot.id});
  }
  return Trie(std::move(entries));
}

}  // namespace tokenmill
