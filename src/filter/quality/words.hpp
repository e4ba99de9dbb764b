#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/pages.hpp"
#include "filter/quality/characters.hpp"

namespace tokenmill {

/// A text's tokens: its words and its punctuation marks. They are laid end to end, so that an
/// n-gram is one run of bytes.
class Words {
 public:
  /// This many bytes may be read before the first token and after the last.
  static constexpr size_t kPadding = 16;
  /// The most that it takes for a byte of text, which may be a token.
  static constexpr uint64_t kMemoryPerByte = 1 + sizeof(uint32_t);

  /// Makes room for the tokens of a text of this size, and forgets the last.
  void reset(size_t text_bytes);
  void add(std::string_view token);
  /// The same for ASCII letters, when kPadding bytes can be read at `letters` and they are fewer.
  void add_letters(const char* letters, size_t size) {
    std::memcpy(bytes_ + end_, letters, kPadding);
    close_token(size);
  }
  /// The same for one ASCII character that is a symbol.
  void add_symbol(char symbol) {
    bytes_[end_] = symbol;
    close_token(1);
    ++symbols_;
    ++without_letters_;
    ++bytes_not_counted_;
  }

  [[nodiscard]] size_t size() const { return size_; }
  /// The `count` tokens from `first` on, with nothing between them.
  [[nodiscard]] std::string_view joined(size_t first, size_t count = 1) const {
    return {bytes_ + starts_[first], starts_[first + count] - starts_[first]};
  }

  /// The tokens that are not all punctuation, and their length in code points.
  [[nodiscard]] size_t proper_words() const { return size_ - symbols_; }
  [[nodiscard]] size_t proper_words_length() const { return end_ - bytes_not_counted_; }
  [[nodiscard]] size_t with_letters() const { return size_ - without_letters_; }

 private:
  static constexpr size_t kFirstCapacity = 4096;

  void close_token(size_t size) {
    end_ += size;
    starts_[++size_] = static_cast<uint32_t>(end_);
  }

  const CharacterClasses* classes_ = &CharacterClasses::get();
  Pages byte_pages_{kFirstCapacity};
  Pages start_pages_{kFirstCapacity * sizeof(uint32_t)};
  char* bytes_ = nullptr;
  uint32_t* starts_ = nullptr;
  size_t size_ = 0;
  size_t end_ = 0;
  // Only the exceptions are counted, so that a word of ASCII letters costs nothing.
  size_t symbols_ = 0;
  size_t without_letters_ = 0;
  size_t bytes_not_counted_ = 0;
};

/// Adds the tokens of English text, nearly as spaCy finds them. `words` must have been reset for
/// it.
void scan_words(std::string_view text, Words& words);

}  // namespace tokenmill
