#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace tokenmill {

/// Trains a Llama-style SentencePiece BPE model: no normalization, whitespace kept, digits split
/// and byte fallback, so that any text survives a round trip.
///
/// BPE training needs only word counts. Storing those instead of the text lets a far larger sample
/// fit in memory.
class Trainer {
 public:
  /// The control and byte pieces, which every vocabulary has.
  static constexpr uint64_t kReservedPieces = 259;

  /// The memory that training needs before any text is added.
  static uint64_t fixed_memory(uint64_t vocab_size);

  /// `memory` limits the additional memory for the text, here and inside the library.
  explicit Trainer(uint64_t memory) : spare_(memory) {}

  /// Counts the words of `text`. When a new word does not fit, the trainer is full and ignores the
  /// rest.
  void add(std::string_view text);
  [[nodiscard]] bool full() const { return full_; }

  /// The bytes of a .model file.
  [[nodiscard]] std::string train(uint64_t vocab_size) const;

 private:
  void add_word(std::string_view word);

  std::unordered_map<std::string, uint64_t> counts_;
  uint64_t spare_;
  bool full_ = false;
};

}  // namespace tokenmill
