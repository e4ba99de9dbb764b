#include "sentencepiece/bpe_encoder.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include "merger.hpp"
#include "tokenmill/core/error.hpp"
#include "tokenmill/core/utf8.hpp"
#include "word_cache.hpp"

namespace tokenmill {
namespace {

template <class Id>
class BpeEncoder final : public Encoder {
 public:
  BpeEncoder(const Normalizer& normalizer, const BpeVocabulary& vocabulary, CutKernel kernel,
             size_t cache_bytes)
      : normalizer_(normalizer),
        vocabulary_(vocabulary),
        kernel_(kernel),
        cache_(cache_bytes),
        merger_(vocabulary.merges()) {}

  uint64_t encode(std::string_view text, TokenSink& sink) override {
    held_ = 0;
    seam_.reset();
    after_unknown_ = false;
    unknown_count_ = 0;
    normalizer_.run(text, [&](std::string_view stretch) { append(stretch, sink); });
    if (held_ > 0) encode_window(true, sink);
    return unknown_count_;
  }

  [[nodiscard]] uint64_t memory_for(std::string_view /*text*/) const override { return 0; }

 private:
  static constexpr size_t kWindow = 16 * kKiB;
  // How much of a word that overflows the window is merged again with what follows.
  static constexpr size_t kOverlap = 2 * BpeVocabulary::kLongestPiece;
  static constexpr size_t kPadding = std::max(kKernelPadding, WordCache<Id>::kPadding);
  static_assert(kWindow * BpeVocabulary::kMostIdsPerByte + kPadding <= TokenSink::kMostReserved);

  char* window() { return buffer_.data() + kPadding; }

  void append(std::string_view stretch, TokenSink& sink) {
    for (;;) {
      size_t taken = std::min(stretch.size(), kWindow - held_);
      while (taken < stretch.size() && taken > 0 && is_continuation(stretch[taken])) --taken;
      std::memcpy(window() + held_, stretch.data(), taken);
      held_ += taken;
      stretch.remove_prefix(taken);
      if (stretch.empty()) return;
      encode_window(false, sink);
    }
  }

  // Unless the text ends here, the last word may go on, and stays for the next window.
  void encode_window(bool text_ends, TokenSink& sink) {
    size_t words = kernel_(vocabulary_.cuts(), window(), held_, bounds_.data() + 1);
    if (text_ends) bounds_[++words] = static_cast<uint16_t>(held_);
    Id* const first = sink.reserve<Id>(held_ * BpeVocabulary::kMostIdsPerByte + kPadding);
    size_t done = bounds_[words];
    Id* end = nullptr;
    if (words > 0) {
      end = cache_.encode(window(), std::span(bounds_).first(words + 1), first,
                          [&](std::string_view word, Id* out) { return write(merge(word), out); });
    } else {
      end = write(merge_start_of_word(done), first);
    }
    sink.advance(static_cast<size_t>(fuse_unknowns(first, end) - first));
    held_ -= done;
    std::memmove(window(), window() + done, held_);
  }

  std::span<const Symbol> merge(std::string_view word) {
    const auto symbols = std::span(symbols_).first(vocabulary_.split(word, symbols_.data()));
    const size_t count = merger_.merge(symbols);
    if (seam_ && *std::exchange(seam_, std::nullopt) != symbols.front()) {
      throw Error("this tokenizer's merges reach over {} back into a word; use --encoder library",
                  format_size(kOverlap));
    }
    return symbols.first(count);
  }

  // For a word longer than the window: gives its symbols up to about kOverlap from the window's
  // end, and sets `done` to their length.
  //
  // A row of symbols is what merging gives if and only if each two neighbours, merged on their
  // own, come out as those two. So two results can be spliced at a symbol that both have. The next
  // window starts with the first symbol left out here, and `merge` checks that it finds the same.
  // That word is too long for the cache, so it always gets there.
  std::span<const Symbol> merge_start_of_word(size_t& done) {
    std::span<const Symbol> symbols = merge({window(), held_});
    for (done = held_; done + kOverlap > held_; symbols = symbols.first(symbols.size() - 1)) {
      seam_ = symbols.back();
      done -= vocabulary_.length_of(symbols.back());
    }
    return symbols;
  }

  Id* write(std::span<const Symbol> symbols, Id* out) const {
    for (const Symbol symbol : symbols) out = vocabulary_.write_ids(symbol, out);
    return out;
  }

  // Neighbouring unknowns are one id, also across words and windows.
  Id* fuse_unknowns(Id* first, Id* end) {
    const std::optional<TokenId> unknown = vocabulary_.unknown_id();
    if (!unknown) return end;
    Id* out = first;
    bool after_unknown = after_unknown_;
    for (const Id id : std::span(first, end)) {
      const bool is_unknown = id == *unknown;
      *out = id;
      out += is_unknown && after_unknown ? 0 : 1;
      after_unknown = is_unknown;
    }
    after_unknown_ = after_unknown;
    unknown_count_ += static_cast<uint64_t>(std::count(first, out, *unknown));
    return out;
  }

  const Normalizer& normalizer_;
  const BpeVocabulary& vocabulary_;
  CutKernel kernel_;
  WordCache<Id> cache_;
  Merger merger_;
  std::array<char, kPadding + kWindow + kPadding> buffer_{};
  std::array<uint16_t, 1 + kWindow + kPadding> bounds_{};  // The first is always zero.
  std::array<Symbol, kWindow> symbols_{};
  size_t held_ = 0;
  std::optional<Symbol> seam_;
  bool after_unknown_ = false;
  uint64_t unknown_count_ = 0;
};

}  // namespace

std::unique_ptr<Encoder> make_bpe_encoder(const Normalizer& normalizer,
                                          const BpeVocabulary& vocabulary, CutKernel kernel,
                                          size_t id_bytes, size_t cache_bytes) {
  if (id_bytes == sizeof(uint16_t)) {
    return std::make_unique<BpeEncoder<uint16_t>>(normalizer, vocabulary, kernel, cache_bytes);
  }
  return std::make_unique<BpeEncoder<uint32_t>>(normalizer, vocabulary, kernel, cache_bytes);
}

}  // namespace tokenmill
