#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "curate/words/token_texts.hpp"
#include "curate/words/word_splitter.hpp"

namespace tokenmill {

/// Turns a stream of ids into the words that WordSplitter finds in their text, without decoding
/// the text. Each token is split once, and one table row then says what it does to the open word.
class WordScanner {
 public:
  /// `scan` may write this far past the words that it returns.
  static constexpr size_t kSlack = 4;

  /// What a scanner and its TokenTexts take.
  static uint64_t memory_for(uint64_t vocab_size) { return 10 * kMiB + 96 * vocab_size; }

  /// `texts` must outlive this.
  WordScanner(const TokenTexts& texts, bool folds_numbers);

  [[nodiscard]] size_t id_bytes() const { return id_bytes_for(texts_.size()); }
  [[nodiscard]] size_t max_words_per_id() const { return max_words_per_id_; }

  /// Writes the words that end in these stored ids, and returns their end.
  uint64_t* scan(std::string_view ids, uint64_t* out);
  /// Ends the document, and with it at most one word.
  uint64_t* finish(uint64_t* out);

 private:
  /// A SplitText in 32 bytes.
  struct Step {
    uint64_t scale = 1;
    uint64_t head = 0;
    uint64_t tail = 0;
    uint32_t state = 0;
    /// Bit 0 is `has_break`. The others are where `inner_words_` has a count and then the words.
    uint32_t inner_and_break = 0;
  };
  /// The step of a token that follows an unfinished character or number.
  struct CachedStep {
    uint64_t key = 0;
    Step step;
  };

  Step make_step(uint32_t state, uint64_t id);
  const Step& fill(CachedStep& slot, uint32_t state, uint64_t id);
  template <class Id>
  uint64_t* scan_ids(std::string_view ids, uint64_t* out);

  const TokenTexts& texts_;
  WordSplitter splitter_;
  SplitText split_;
  std::vector<Step> steps_;
  std::vector<CachedStep> cache_;
  std::vector<uint64_t> inner_words_;
  size_t uncached_inner_words_ = 0;
  size_t max_words_per_id_ = 0;
  uint64_t word_ = 0;
  uint32_t state_ = 0;
};

}  // namespace tokenmill
