// The scanners against Oniguruma, and the rules for cutting against the scanners.

#include <gtest/gtest.h>

#include "all_kernels.hpp"
#include "support/effort.hpp"
#include "support/models.hpp"
#include "support/scratch.hpp"
#include "tokenizer/engine/preprocessor.hpp"
#include "tokenizer/split/known_patterns.hpp"

namespace tokenmill::test {
namespace {

using Words = std::vector<std::string>;

// One of each kind, and what contractions are made of.
const Words kAlphabet{"s",  "L",      "é", "中", "א", "\u0301", "7",  "٣", " ",   "\n",
                      "\t", "\u00A0", "'", "/",  ".", "—",      "。", "l", "\x01"};

const Words& short_strings() {
  static const Words all = [] {
    Words made{""};
    for (size_t i = 0; i < rounds(1 + 19 + 19 * 19 + 19 * 19 * 19); ++i) {
      for (const std::string& character : kAlphabet) made.push_back(made[i] + character);
    }
    return Words(made.begin() + 1, made.end());
  }();
  return all;
}

// Each draws on a few characters only, so that runs and near-misses are common.
Words random_strings(size_t count, size_t longest) {
  Random random(count);
  Words texts(rounds(count));
  for (std::string& text : texts) {
    Words few{" ", "\n", "'r", "e", "\U00011DE0", "ſ"};
    few.resize(random() % 7);
    for (size_t i = 0; i < 3; ++i) few.push_back(kAlphabet[random() % kAlphabet.size()]);
    for (size_t left = 5 + random() % longest; left > 0; --left) text += few[random() % few.size()];
  }
  return texts;
}

class Chain {
 public:
  /// "numeric" stands for the Digits pre-tokenizer.
  Chain(const std::vector<std::string_view>& patterns, decltype(match_pattern) compile) {
    for (const std::string_view pattern : patterns) {
      const bool is_rust = pattern == patterns::kR50k || pattern == patterns::kCl100k;
      const bool drops_gaps = pattern == patterns::kClip;
      spec.stages.push_back(Stage::splitting(
          pattern == "numeric" ? match_character(CharacterSet::named(pattern))
                               : compile(pattern, is_rust ? Dialect::rust : Dialect::oniguruma),
          drops_gaps ? Delimiter::removed : Delimiter::isolated, drops_gaps));
    }
    spec.place_cache();
    preprocessor_.emplace(spec, work_);
  }

  /// Where the words of `text` begin and end, added to `edges`.
  std::vector<const char*> edges(std::string_view text, std::vector<const char*> edges = {}) {
    preprocessor_->run_stages(0, spec.stages.size(), text, false, [&](std::string_view word) {
      edges.insert(edges.end(), {word.data(), word.data() + word.size()});
    });
    return edges;
  }

  [[nodiscard]] std::vector<uint16_t> cuts(const Kernels& kernels, const std::string& text) const {
    return cuts_by(text, [&](const char* padded, size_t size, uint16_t* cuts) {
      return spec.cutter->cut(kernels, padded, size, cuts);
    });
  }

  TokenizerSpec spec;

 private:
  Workspace work_{kernels_for(Kernel::portable)};
  std::optional<Preprocessor> preprocessor_;
};

class KnownPattern : public testing::TestWithParam<std::vector<std::string_view>> {};

TEST_P(KnownPattern, SplitsAsTheRegexEngineDoes) {
  Chain scanners(GetParam(), match_pattern);
  Chain engine(GetParam(), compile_regex);
  for (const std::string& text : random_strings(8000, 10)) {
    ASSERT_TRUE(scanners.edges(text) == engine.edges(text)) << printable(text);
  }
}

TEST_P(KnownPattern, ChunksSplitAloneAsTheyDoTogether) {
  Chain chain(GetParam(), match_pattern);
  ASSERT_TRUE(chain.spec.cutter);
  const Kernels kernels = kernels_for(supported_kernels().back());
  const auto check = [&](const Words& texts) {
    for (const std::string& text : texts) {
      std::vector<const char*> edges;
      size_t begin = 0;
      for (const size_t cut : chain.cuts(kernels, text)) {
        edges = chain.edges({text.data() + begin, text.data() + cut}, std::move(edges));
        begin = cut;
      }
      if (begin == 0) continue;
      ASSERT_TRUE(chain.edges(std::string_view(text).substr(begin), edges) == chain.edges(text))
          << printable(text);
    }
  };
  check(short_strings());
  check(random_strings(10000, 12));
  EXPECT_GE(chain.cuts(kernels, "one two three").size(), 2);
}

TEST_P(KnownPattern, AChunkThatIsCalledOneWordIsOne) {
  Chain chain(GetParam(), match_pattern);
  const Kernels kernels = kernels_for(supported_kernels().back());
  size_t words = 0;
  for (const std::string& text : short_strings()) {
    if (!chain.cuts(kernels, text).empty() || !chain.spec.cutter->is_one_word(text)) continue;
    ++words;
    ASSERT_TRUE(chain.edges(text) == std::vector({text.data(), text.data() + text.size()}))
        << printable(text);
  }
  EXPECT_EQ(words > 0, GetParam().size() == 1 && may_cut_letters(chain.spec.stages));
}

TEST_P(KnownPattern, AllKernelsCutAlike) {
  const Chain chain(GetParam(), match_pattern);
  for (const std::string& text : random_strings(200, 150)) {
    const auto expected = chain.cuts(kernels_for(Kernel::portable), text);
    for (const auto& [name, kernels] : all_kernels()) {
      ASSERT_EQ(chain.cuts(kernels, text), expected) << name << ": " << printable(text);
    }
  }
}

using namespace patterns;

INSTANTIATE_TEST_SUITE_P(All, KnownPattern,
                         testing::ValuesIn(std::vector<KnownPattern::ParamType>{
                             {kGpt2},
                             {"numeric", kGpt2},
                             {kR50k},
                             {kLlama3},
                             {kQwen2},
                             {kQwen35},
                             {kCl100k},
                             {kO200k},
                             {kTekken},
                             {kBloom},
                             {kClip, kGpt2},
                             {kDeepSeekDigits, kDeepSeekCjk, kDeepSeekWords}}));

TEST(Regex, WhatMightMatchOtherwiseThanInTheReferenceIsRefused) {
  for (const char* pattern : {R"(\X)", "[[:punct:]]", R"((?i)a\p{Lu})", "((?i:é))", R"(\p{Garay})",
                              R"(\p{C})", R"(\p{Lowercase})", R"(\p{punctuation})", "(a"}) {
    EXPECT_TRUE(fails_with("not implemented", [&] { compile_regex(pattern, Dialect::oniguruma); }))
        << pattern;
  }
  EXPECT_TRUE(fails_with("(?m)", [] { compile_regex("(?m)a$", Dialect::rust); }));
  EXPECT_TRUE(compile_regex(R"((?i:a)\p{Lu}((?i)b)é)", Dialect::oniguruma));
}

}  // namespace
}  // namespace tokenmill::test
