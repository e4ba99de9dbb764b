#include "tokenizer/model/bpe.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "tokenizer/byte_level.hpp"

namespace tokenmill {
namespace {

class ListedBpe final : public WordModel {
 public:
  ListedBpe(const Vocabulary& vocabulary, BpeOptions options)
      : vocabulary_(vocabulary), merges_(options.merges), options_(std::move(options)) {
    for (TokenId id = 0; id < vocabulary.size(); ++id) {
      std::string_view text = vocabulary.text(id);
      if (text.empty() || character_length(text[0]) != text.size()) continue;
      const Symbol symbol = find(text);
      if (const char32_t character = take_character(text); character < basic_plane_.size()) {
        basic_plane_[character] = symbol;
      }
    }
    if (options_.space_is_metaspace) basic_plane_[' '] = find(kMetaspace);
    for (size_t byte = 0; byte < 256; ++byte) {
      fallback_[byte] = vocabulary.find_byte(static_cast<char>(byte)).value_or(kMissing);
    }
    options_.merges = std::vector<MergeTable::Merge>();
  }

  bool encode(std::string_view word, Workspace& work, IdList& ids) const override {
    if (const Symbol whole = find_whole(word, work.spare); whole != kMissing) {
      ids.push(whole);
      return true;
    }
    if (const size_t count = initial_symbols_fast(word, work.merger.buffer()); count > 0) {
      for (const Symbol symbol : work.merger.merge_buffer(merges_, count)) ids.push(symbol);
      return true;
    }
    const auto produce = [&](auto&& push) { initial_symbols(word, push); };
    work.merger.merge(merges_, produce, [&](Symbol symbol) { ids.push(symbol); });
    return true;
  }

 private:
  static constexpr Symbol kMissing = UINT32_MAX;

  [[nodiscard]] Symbol find(std::string_view text) const {
    return vocabulary_.find(text).value_or(kMissing);
  }

  Symbol find_whole(std::string_view word, Scratch& scratch) const {
    if (!options_.ignore_merges || word.size() > vocabulary_.longest()) return kMissing;
    if (!options_.byte_level) return find(word);
    scratch.clear();
    scratch.keep(bytes_to_unicode(word, scratch.reserve(2 * word.size())));
    return find(scratch.text());
  }

  // The fast path for common words. Returns zero if the word needs the general path.
  size_t initial_symbols_fast(std::string_view word, Symbol* symbols) const {
    if (word.size() >= Merger::kSegment) return 0;
    if (options_.byte_level || !options_.prefix.empty() || !options_.suffix.empty()) return 0;
    size_t count = 0;
    while (!word.empty()) {
      const char32_t character = take_character(word);
      if (character >= basic_plane_.size() || basic_plane_[character] == kMissing) return 0;
      symbols[count++] = basic_plane_[character];
    }
    return count;
  }

  // As in the reference, an unknown token is delayed until the next known character, so it comes
  // after any fallback bytes in between.
  template <class Push>
  void initial_symbols(std::string_view word, Push& push) const {
    bool unknown_held = false;
    for (bool first = true; !word.empty(); first = false) {
      char32_t character = kByteToUnicode[static_cast<unsigned char>(word[0])];
      if (options_.byte_level) {
        word.remove_prefix(1);
      } else {
        character = take_character(word);
      }
      const std::string_view prefix = first ? std::string_view() : options_.prefix;
      const std::string_view suffix = word.empty() ? options_.suffix : std::string_view();
      const auto text = [&] {
        return std::string(prefix).append(encode_utf8(character)).append(suffix);
      };
      const bool is_listed = prefix.empty() && suffix.empty() && character < basic_plane_.size();
      const Symbol symbol = is_listed ? basic_plane_[character] : find(text());
      if (symbol == kMissing && options_.byte_fallback && fall_back(text(), push)) continue;
      if (unknown_held && (symbol != kMissing || !options_.fuse_unknown)) push(*options_.unknown);
      unknown_held = symbol == kMissing && options_.unknown;
      if (symbol != kMissing) push(symbol);
    }
    if (unknown_held) push(*options_.unknown);
  }

  template <class Push>
  bool fall_back(std::string_view text, Push& push) const {
    const auto symbol_of = [&](char byte) { return fallback_[static_cast<unsigned char>(byte)]; };
    for (const char byte : text) {
      if (symbol_of(byte) == kMissing) return false;
    }
    for (const char byte : text) push(symbol_of(byte));
    return true;
  }

  const Vocabulary& vocabulary_;
  MergeTable merges_;
  BpeOptions options_;
  std::vector<Symbol> basic_plane_ = std::vector<Symbol>(0x10000, kMissing);
  std::array<Symbol, 256> fallback_{};
};

}  // namespace

WordModelPtr make_bpe(const Vocabulary& vocabulary, BpeOptions options) {
  if (options.byte_level && options.prefix.empty() && options.suffix.empty() &&
      has_all_bytes(vocabulary)) {
    return make_byte_level_bpe(vocabulary, options);
  }
  return std::make_unique<ListedBpe>(vocabulary, std::move(options));
}

bool has_all_bytes(const Vocabulary& vocabulary) {
  return std::all_of(kByteToUnicode.begin(), kByteToUnicode.end(),
                     [&](char32_t letter) { return vocabulary.find(encode_utf8(letter)); });
}

// Each symbol must represent its own text, and no character may be dropped or fused with another.
bool can_cut_words(const Vocabulary& vocabulary, const BpeOptions& options) {
  if (options.byte_level || options.ignore_merges || !options.byte_fallback ||
      !options.prefix.empty() || !options.suffix.empty()) {
    return false;
  }
  std::vector<bool> is_fallback(vocabulary.size());
  for (size_t byte = 0; byte < 0xF5; ++byte) {
    const auto text = std::string(1, static_cast<char>(byte));
    if (const auto id = vocabulary.find_byte(text[0])) {
      is_fallback[*id] = true;
    } else if (!vocabulary.find(text) && byte != 0xC0 && byte != 0xC1) {
      return false;
    }
  }
  return std::none_of(options.merges.begin(), options.merges.end(), [&](const auto& merge) {
    return is_fallback[merge.left] || is_fallback[merge.right];
  });
}

PairCuts cuts_in_words(const Vocabulary& vocabulary, const BpeOptions& options) {
  std::vector<bool> is_merged(vocabulary.size());
  for (const MergeTable::Merge& merge : options.merges) is_merged[merge.result] = true;
  PairCuts cuts;
  for (TokenId id = 0; id < vocabulary.size(); ++id) {
    const std::string_view text = vocabulary.text(id);
    if (is_merged[id]) cuts.add_piece(options.space_is_metaspace ? with_spaces(text) : text);
  }
  return cuts;
}

}  // namespace tokenmill
