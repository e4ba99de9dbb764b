#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "curate/words/word_scanner.hpp"

namespace tokenmill {

/// Writes the hash of each run of `n` words, and returns how many there are. `out` may be where
/// `words` is. A hash is the xor of its words, each rotated by its place, so it can be rolled.
inline size_t hash_ngrams(std::span<const uint64_t> words, size_t n, uint64_t* out) {
  constexpr int kTurn = 13;
  if (words.size() < n) return 0;
  const int last_turn = kTurn * static_cast<int>(n - 1);
  uint64_t hash = 0;
  for (size_t i = 0; i + 1 < n; ++i) hash = std::rotl(hash, kTurn) ^ words[i];
  const size_t count = words.size() - n + 1;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t whole = std::rotl(hash, kTurn) ^ words[i + n - 1];
    hash = whole ^ std::rotl(words[i], last_turn);
    out[i] = whole;
  }
  return count;
}

/// Streams the hashes of a document's word n-grams, from its ids.
class NgramStream {
 public:
  using Visit = std::function<void(std::span<const uint64_t>)>;

  /// `scanner` must outlive this.
  NgramStream(WordScanner& scanner, size_t n, Visit visit)
      : scanner_(scanner),
        n_(n),
        visit_(std::move(visit)),
        words_(2 * kIdsAtOnce + kIdsAtOnce * scanner.max_words_per_id() + WordScanner::kSlack) {}

  void add_ids(std::string_view ids) {
    while (!ids.empty()) {
      const std::string_view some = ids.substr(0, kIdsAtOnce * scanner_.id_bytes());
      held_ = static_cast<size_t>(scanner_.scan(some, &words_[held_]) - words_.data());
      if (held_ >= kIdsAtOnce) drain();
      ids.remove_prefix(some.size());
    }
  }

  void end_document() {
    held_ = static_cast<size_t>(scanner_.finish(&words_[held_]) - words_.data());
    drain();
    held_ = 0;
  }

 private:
  static constexpr size_t kIdsAtOnce = 512;  // Their words stay in the first-level cache.

  // The last n - 1 words are left, since they begin later n-grams.
  void drain() {
    const size_t count = hash_ngrams({words_.data(), held_}, n_, words_.data());
    if (count == 0) return;
    visit_({words_.data(), count});
    held_ -= count;
    std::copy_n(&words_[count], held_, words_.data());
  }

  WordScanner& scanner_;
  size_t n_;
  Visit visit_;
  std::vector<uint64_t> words_;
  size_t held_ = 0;
};

}  // namespace tokenmill
