// BPE on bytes, with a token for each of the 256: the model of GPT-2, Llama 3, Qwen and tiktoken.

#include <algorithm>
#include <bitset>

#include "tokenizer/byte_level.hpp"
#include "tokenizer/model/bpe.hpp"
#include "tokenizer/model/character_premerger.hpp"

namespace tokenmill {
namespace {

std::array<Symbol, 256> symbols_of_bytes(const Vocabulary& vocabulary) {
  std::array<Symbol, 256> symbols{};
  for (size_t byte = 0; byte < symbols.size(); ++byte)
    symbols[byte] = vocabulary.find(encode_utf8(kByteToUnicode[byte])).value();
  return symbols;
}

class ByteLevelBpe final : public WordModel {
 public:
  ByteLevelBpe(const Vocabulary& vocabulary, const BpeOptions& options)
      : vocabulary_(vocabulary),
        merges_(options.merges),
        bytes_(symbols_of_bytes(vocabulary)),
        premerger_(vocabulary, options.merges, merges_, bytes_) {
    if (options.ignore_merges) find_unreached_tokens();
  }

  bool encode(std::string_view word, Workspace& work, IdList& ids) const override {
    if (!unreached_.empty() && may_be_unreached_[filter_bit(word)] && find_whole(word, work, ids))
      return true;
    if (word.size() < Merger::kSegment) {
      const size_t count = premerger_.initial_symbols(word, work.merger.buffer());
      for (const Symbol symbol : work.merger.merge_buffer(merges_, count)) ids.push(symbol);
      return true;
    }
    const auto produce = [&](auto&& push) {
      for (const char byte : word) push(bytes_[static_cast<unsigned char>(byte)]);
    };
    work.merger.merge(merges_, produce, [&](Symbol symbol) { ids.push(symbol); });
    return true;
  }

  [[nodiscard]] std::optional<WideCuts> wide_cuts() const override {
    WideCuts cuts;
    std::string bytes;
    for (TokenId id = 0; id < vocabulary_.size(); ++id) {
      // Each byte from 0xC0 up is written with this one first.
      if (vocabulary_.text(id).find('\xC3') != bytes.npos) cuts.add_token(bytes_of(id, bytes));
    }
    for (const TokenId id : unreached_) cuts.keep_from_standing_alone(bytes_of(id, bytes));
    return cuts;
  }

 private:
  static constexpr unsigned kFilterBits = 16;

  static size_t filter_bit(std::string_view word) {
    const auto byte = [&](size_t at) { return uint64_t{static_cast<unsigned char>(word[at])}; };
    const size_t last = word.size() - 1;
    const uint64_t key = byte(last / 3) | byte(last / 2) << 8U | byte(last - last / 4) << 16U |
                         byte(last) << 24U | last << 32U;
    return key * 0x9E3779B97F4A7C15U >> (64 - kFilterBits);
  }

  std::string_view bytes_of(TokenId id, std::string& buffer) const {
    const std::string_view text = vocabulary_.text(id);
    if (buffer.size() < text.size()) buffer.resize(text.size());
    return {buffer.data(), unicode_to_bytes(text, buffer.data())};
  }

  // With ignore_merges, a word that is a token becomes that token. Merging gives the same for
  // nearly all tokens, so a word that misses the cache is looked up only if it may be one of the
  // others.
  void find_unreached_tokens() {
    MergeBatch batch(Merger::kBatchSymbols);
    std::vector<std::pair<TokenId, uint32_t>> waiting;
    const auto finish = [&] {
      batch.merge(merges_);
      for (const auto& [id, word] : waiting) {
        if (!std::ranges::equal(batch.result(word), std::array{id})) unreached_.push_back(id);
      }
      waiting.clear();
      batch.clear();
    };
    std::string buffer;
    std::array<Symbol, MergeBatch::kMaxWord + MergeBatch::kPadding> symbols{};
    for (TokenId id = 0; id < vocabulary_.size(); ++id) {
      const std::string_view bytes = bytes_of(id, buffer);
      if (bytes.size() > MergeBatch::kMaxWord) unreached_.push_back(id);
      if (bytes.empty() || bytes.size() > MergeBatch::kMaxWord) continue;
      if (!batch.has_room(bytes.size())) finish();
      std::ranges::transform(bytes, symbols.begin(),
                             [&](char byte) { return bytes_[static_cast<unsigned char>(byte)]; });
      waiting.emplace_back(id, batch.add({symbols.data(), bytes.size()}));
    }
    finish();
    for (const TokenId id : unreached_) may_be_unreached_.set(filter_bit(bytes_of(id, buffer)));
  }

  bool find_whole(std::string_view word, Workspace& work, IdList& ids) const {
    if (word.size() > vocabulary_.longest()) return false;
    work.spare.clear();
    work.spare.keep(bytes_to_unicode(word, work.spare.reserve(2 * word.size())));
    const std::optional<TokenId> id = vocabulary_.find(work.spare.text());
    if (id) ids.push(*id);
    return id.has_value();
  }

  const Vocabulary& vocabulary_;
  MergeTable merges_;
  std::array<Symbol, 256> bytes_;
  CharacterPremerger premerger_;
  std::vector<TokenId> unreached_;
  std::bitset<size_t{1} << kFilterBits> may_be_unreached_;
};

}  // namespace

WordModelPtr make_byte_level_bpe(const Vocabulary& vocabulary, const BpeOptions& options) {
  return std::make_unique<ByteLevelBpe>(vocabulary, options);
}

}  // namespace tokenmill
