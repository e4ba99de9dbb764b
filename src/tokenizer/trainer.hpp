#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace tokenmill {

/// Trains a SentencePiece BPE model of the kind Llama has: no normalization, spaces kept, digits
/// apart, and bytes for what has no piece, so that any text comes back unchanged.
///
/// BPE needs only each distinct word and how often it occurs. Keeping that, not the text, lets a
/// far larger sample fit.
class Trainer {
 public:
  /// The control and byte pieces, which every vocabulary has.
  static constexpr uint64_t kReservedPieces = 259;

  /// The memory that training takes before it is given any text.
  static uint64_t fixed_memory(uint64_t vocab_size);

  /// `memory` bounds what the text may add to that, here and in the library.
  explicit Trainer(uint64_t memory) : spare_(memory) {}

  /// Counts the words of `text`. Once one does not fit, the trainer is full and takes no more.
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
