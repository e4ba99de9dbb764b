// The shortcuts of the miss path, against merging as it is defined.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "all_kernels.hpp"
#include "support/effort.hpp"
#include "support/models.hpp"
#include "tokenizer/byte_level.hpp"
#include "tokenizer/engine/word_cache.hpp"
#include "tokenizer/model/bpe.hpp"
#include "tokenizer/spec.hpp"
#include "tokenizer/split/known_patterns.hpp"

namespace tokenmill::test {
namespace {

// They share bytes in every place, so that merges reach into them from both sides.
std::string word_of_few_characters(Random& random, size_t length) {
  constexpr std::array kCharacters{"a", " ", "о", "р", "Ѐ", "一", "丁", "帀", "币", "😀"};
  std::string word;
  while (length-- > 0) word += kCharacters[random() % kCharacters.size()];
  return word;
}

struct RandomMerges {
  // Joins neighbours that merging leaves in random words. Ranks may tie, and be in any order.
  RandomMerges(Random& random, size_t count, uint32_t disorder) {
    for (size_t byte = 0; byte < 256; ++byte)
      vocabulary.add(encode_utf8(kByteToUnicode[byte]), byte);
    for (uint32_t rank = 0; rank < count; ++rank) {
      const std::vector<TokenId> ids = by_definition(word_of_few_characters(random, 6));
      if (ids.size() < 2) continue;
      const size_t at = random() % (ids.size() - 1);
      const std::string text =
          std::string(vocabulary.text(ids[at])).append(vocabulary.text(ids[at + 1]));
      if (!vocabulary.find(text)) vocabulary.add(text, vocabulary.size());
      merges[{ids[at], ids[at + 1]}] = {ids[at], ids[at + 1], *vocabulary.find(text),
                                        rank + static_cast<uint32_t>(random() % disorder)};
    }
  }

  [[nodiscard]] std::vector<TokenId> by_definition(const std::string& word) const {
    std::vector<TokenId> ids;
    for (const char byte : word) ids.push_back(static_cast<unsigned char>(byte));
    for (;;) {
      const MergeTable::Merge* best = nullptr;
      size_t place = 0;
      for (size_t i = 0; i + 1 < ids.size(); ++i) {
        const auto found = merges.find({ids[i], ids[i + 1]});
        if (found == merges.end() || (best != nullptr && best->rank <= found->second.rank))
          continue;
        best = &found->second;
        place = i;
      }
      if (best == nullptr) return ids;
      ids[place] = best->result;
      ids.erase(ids.begin() + static_cast<ptrdiff_t>(place) + 1);
    }
  }

  Vocabulary vocabulary;
  std::map<std::pair<TokenId, TokenId>, MergeTable::Merge> merges;
};

TEST(Shortcuts, PremergedCharactersAndBatchesMergeAsDefined) {
  Random random(3);
  Workspace work(kernels_for(Kernel::portable));
  IdList ids([] { FAIL(); });
  for (size_t round = 0; round < rounds(40); ++round) {
    const RandomMerges made(random, 10 + 3 * round, round % 2 == 0 ? 1 : 60);
    BpeOptions options;
    options.byte_level = true;
    for (const auto& [pair, merge] : made.merges) options.merges.push_back(merge);
    const WordModelPtr model = make_bpe(made.vocabulary, options);

    // More than a batch holds, and some too long for any.
    std::vector<TokenId> expected;
    ids.clear();
    work.merger.begin_batch();
    for (size_t i = 0; i < 1200; ++i) {
      const std::string word =
          word_of_few_characters(random, 1 + random() % (i % 50 == 0 ? 60 : 9));
      model->encode(word, work, ids);
      for (const TokenId id : made.by_definition(word)) expected.push_back(id);
    }
    work.merger.finish_batch();
    std::vector<TokenId> found;
    for (const TokenId& id : ids.ids()) {
      const auto own = Merger::is_deferred(id) ? work.merger.read_deferred(id) : std::span(&id, 1);
      found.insert(found.end(), own.begin(), own.end());
    }
    ASSERT_EQ(found, expected) << round;
  }
}

// Some tokens hold parts of letters, and some are reached by no merge.
TEST(Shortcuts, WordsThatAreCutBetweenLettersMergeAsDefined) {
  Random random(5);
  Workspace work(kernels_for(Kernel::portable));
  IdList ids([] { FAIL(); });
  const auto written = [](std::string_view bytes) {
    std::string text(2 * bytes.size(), '\0');
    return std::string(text.data(), bytes_to_unicode(bytes, text.data()));
  };
  size_t cuts_in_words = 0;
  for (size_t round = 0; round < rounds(60); ++round) {
    RandomMerges made(random, 5 + round, round % 2 == 0 ? 1 : 60);
    for (size_t i = 0; i < round % 3; ++i) {
      const std::string token = written(word_of_few_characters(random, 1 + random() % 2));
      if (!made.vocabulary.find(token)) made.vocabulary.add(token, made.vocabulary.size());
    }
    BpeOptions options;
    options.byte_level = options.ignore_merges = true;
    for (const auto& [pair, merge] : made.merges) options.merges.push_back(merge);
    TokenizerSpec spec;
    spec.stages.push_back(Stage::splitting(match_pattern(patterns::kLlama3, Dialect::oniguruma),
                                           Delimiter::isolated));
    spec.place_cache();
    spec.model = make_bpe(made.vocabulary, options);
    spec.cut_inside_words();

    const std::string text = word_of_few_characters(random, 600);
    std::vector<TokenId> expected;
    size_t words = 0;
    spec.stages[0].split(text, work, [&](std::string_view word) {
      const std::optional<TokenId> whole = made.vocabulary.find(written(word));
      const auto own = whole ? std::vector{*whole} : made.by_definition(std::string(word));
      expected.insert(expected.end(), own.begin(), own.end());
      ++words;
    });
    for (const auto& [name, kernels] : all_kernels()) {
      std::vector<uint16_t> cuts = cuts_by(
          text, [&, &k = kernels](auto... arguments) { return spec.cutter->cut(k, arguments...); });
      cuts.push_back(static_cast<uint16_t>(text.size()));
      ids.clear();
      for (size_t begin = 0; const size_t end : cuts) {
        const std::string_view chunk(&text[std::exchange(begin, end)], &text[end]);
        spec.stages[0].split(chunk, work, [&](auto word) { spec.model->encode(word, work, ids); });
      }
      ASSERT_TRUE(std::ranges::equal(ids.ids(), expected)) << name << ", round " << round;
      cuts_in_words += cuts.size() > words ? 1 : 0;
    }
  }
  EXPECT_GT(cuts_in_words, 0);
}

TEST(Shortcuts, WideCharactersAreCutUnlessAPieceHasBoth) {
  PairCuts rule;
  for (const char* piece : {"一丁", "丁😀"}) rule.add_piece(piece);
  const CutterPtr cutter = rule.cutter();
  // All three begin with one byte, and U+4E40 ends as U+4E00 does.
  const std::string text = std::string(59, 'a') + "一丁一\u4E40丁😀";
  for (const auto& [name, kernels] : all_kernels()) {
    const std::vector<uint16_t> cuts = cuts_by(
        text, [&, &k = kernels](auto... arguments) { return cutter->cut(k, arguments...); });
    EXPECT_EQ(std::vector(cuts.begin() + 58, cuts.end()), (std::vector<uint16_t>{59, 65, 68, 71}))
        << name;
  }
}

// Makes up ids from all of a word's bytes, and counts the words that it is asked for.
template <class Id>
struct MadeUpIds {
  static Id* ids_of(std::string_view word, Id* out) {
    const size_t hash = std::hash<std::string_view>()(word);
    for (size_t i = 0; i < hash % 10; ++i) *out++ = static_cast<Id>(hash >> (4 * i));
    return out;
  }

  void enqueue(std::string_view /*word*/) { ++asked; }
  static void finish_batch() {}
  static bool ignores_context() { return true; }
  static typename WordCache<Id>::Encoded write(std::string_view word, Id* out) {
    return {ids_of(word, out), true};
  }

  size_t asked = 0;
};

template <class Id>
void check_cache(const Kernels& kernels) {
  Random random(4);
  const auto cache = std::make_unique<WordCache<Id>>(Pages::kHugePage, kernels);
  MadeUpIds<Id> missing;
  size_t words = 0;
  for (size_t round = 0; round < rounds(1500); ++round) {
    std::string text;
    std::vector<uint16_t> bounds{0};
    std::vector<Id> expected(3000 + cache->kPadding);
    Id* end = expected.data();
    for (size_t i = 0; i < 1 + round % 250; ++i, ++words) {
      // NULs, and words that differ only in their length or their last bytes.
      std::string word(1 + random() % 50, random() % 2 == 0 ? '\0' : 'a');
      if (i % 3 == 0) word += std::to_string(random() % 1'000'000);
      text += word;
      bounds.push_back(static_cast<uint16_t>(text.size()));
      end = MadeUpIds<Id>::ids_of(word, end);
    }
    text.append(cache->kPadding, 'a');
    std::vector<Id> found(expected.size());
    Id* const found_end = cache->encode(text.data(), bounds, found.data(), missing);
    ASSERT_TRUE(std::equal(found.data(), found_end, expected.data(), end)) << round;
  }
  EXPECT_LT(missing.asked, words * 2 / 5);
}

TEST(Shortcuts, TheCacheIsRightAsItFillsAndEmpties) {
  for (const Kernel kernel : {Kernel::portable, supported_kernels().back()}) {
    check_cache<uint16_t>(kernels_for(kernel));
    check_cache<uint32_t>(kernels_for(kernel));
  }
}

}  // namespace
}  // namespace tokenmill::test
