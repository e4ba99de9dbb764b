#include <gtest/gtest.h>
#include <sys/stat.h>

#include <random>

#include "core/numbers.hpp"
#include "input/listing.hpp"
#include "input/work.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

using Names = std::vector<std::string>;

class Listing : public testing::Test {
 protected:
  Listing() {
    for (const char* name :
         {"c/b.txt", "c/a/z.txt", "c/a.txt", "c/B.md", "c/.hidden", "c/out/x.txt", "[1].txt"}) {
      scratch.write(name, "text");
    }
  }

  // A leading @ is kept, and the rest is taken inside the scratch folder.
  Names list(Names arguments, uint64_t memory = kGiB) {
    const std::string prefix = scratch.path().string() + "/";
    for (std::string& argument : arguments)
      argument.insert(argument.starts_with('@') ? 1 : 0, prefix);
    const InputList inputs = list_inputs(arguments, scratch.path() / "c/out", memory);
    Names names;
    for (uint64_t i = 0; i < inputs.size(); ++i)
      names.emplace_back(inputs.path(i).substr(prefix.size()));
    return names;
  }

  Scratch scratch;
};

TEST_F(Listing, FoldersAreSortedByBytesWithoutHiddenFilesOrTheOutput) {
  fs::create_directory_symlink("..", scratch.path() / "c/a/loop");
  EXPECT_EQ(list({"c"}), (Names{"c/B.md", "c/a.txt", "c/a/z.txt", "c/b.txt"}));
}

TEST_F(Listing, ArgumentsKeepTheirOrder) {
  EXPECT_EQ(list({"c/b.txt", "[1].txt", "c/a", "c/b.txt"}),
            (Names{"c/b.txt", "[1].txt", "c/a/z.txt", "c/b.txt"}));
}

TEST_F(Listing, Globs) {
  EXPECT_EQ(list({"c/*.txt"}), (Names{"c/a.txt", "c/b.txt"}));
  EXPECT_EQ(list({"c/*/?.txt"}), Names{"c/a/z.txt"});
}

TEST_F(Listing, TheOutputMayBeAmongTheArgumentsOrHoldTheCorpus) {
  scratch.write("c/out/raw/y.txt", "text");
  EXPECT_EQ(list({"c/a.txt", "c/out"}), Names{"c/a.txt"});
  EXPECT_EQ(list({"c/out/raw/*.txt"}), Names{"c/out/raw/y.txt"});
}

TEST_F(Listing, TwoStarsSpanFoldersAndGiveEachFileOnce) {
  EXPECT_EQ(list({"c/**/*.txt"}), (Names{"c/a.txt", "c/a/z.txt", "c/b.txt"}));
  EXPECT_EQ(list({"c/**/*"}), list({"c"}));
}

TEST_F(Listing, AListAsWindowsSavesIt) {
  scratch.write("list", "\uFEFFc/b.txt\r\n \r\nc/a  \r\nc/*.md");
  EXPECT_EQ(list({"@list"}), (Names{"c/b.txt", "c/a/z.txt", "c/B.md"}));
}

TEST_F(Listing, WhatGivesNoFileIsAnError) {
  ASSERT_EQ(::mkfifo((scratch.path() / "pipe").c_str(), 0600), 0);
  scratch.write("empty", "\n");
  EXPECT_TRUE(fails_with("missing: No such file", [&] { list({"c", "missing"}); }));
  EXPECT_TRUE(fails_with("no file matches", [&] { list({"c/*.csv"}); }));
  EXPECT_TRUE(fails_with("no file matches", [&] { list({"c/*/x.txt"}); }));
  EXPECT_TRUE(fails_with("the only input is the output", [&] { list({"c/out"}); }));
  fs::create_directory(scratch.path() / "nothing");
  EXPECT_TRUE(fails_with("holds no input", [&] { list({"nothing"}); }));
  EXPECT_TRUE(fails_with("is a pipe", [&] { list({"pipe"}); }));
  EXPECT_TRUE(fails_with("is empty", [&] { list({"@empty"}); }));
}

TEST_F(Listing, TooLongAListNamesTheMemoryThatWouldDo) {
  try {
    list({"c"}, 100);
    ADD_FAILURE() << "it fitted";
  } catch (const MemoryShortage& shortage) {
    EXPECT_EQ(list({"c"}, shortage.needed()).size(), 4);
  }
}

InputList of_shapes(const std::vector<InputShape>& shapes) {
  InputList inputs({}, std::vector<InputList::Entry>(shapes.size()));
  for (size_t input = 0; input < shapes.size(); ++input) inputs.set_shape(input, shapes[input]);
  inputs.lay_out();
  return inputs;
}

// Shards of a sequential input may lie far past its weight, and Parquet has fewer rows than bytes.
TEST(Work, PartsAndWhatIsDoneTileTheCorpus) {
  std::mt19937_64 random(2);
  const InputList inputs = of_shapes({{0}, {50, 0, 0, true}, {0}, {90, 7}, {20}, {0}});
  for (size_t round = 0; round < 2000; ++round) {
    std::vector<Part> parts;
    for (uint64_t at = random() % 60; at < 150; at += 10 + random() % 60) {
      parts.push_back({{1, at}, {1, at + 1 + random() % 10}});
    }
    if (round % 3 == 0) parts.back().end = inputs.end_of(1);
    if (round % 2 == 0) parts.push_back({{3, random() % 7}, {4, 1 + random() % 20}});
    const Work work(inputs, uncovered(inputs, parts), 1 + random() % 40, 1);
    for (ByteRange rest = work.range_of(0); rest.size() > 0;) {
      // As if another rank had taken over at some byte.
      const ByteRange piece = work.first_piece({rest.begin, rest.end - random() % rest.size()});
      if (const Part part = work.part(piece); part.begin < part.end) parts.push_back(part);
      rest.begin = piece.end;
    }
    std::sort(parts.begin(), parts.end(), [](auto& a, auto& b) { return a.begin < b.begin; });
    Position at = inputs.start_at({});
    for (const Part& part : parts) {
      ASSERT_EQ(part.begin, at) << round;
      at = inputs.start_at(part.end);
    }
    ASSERT_EQ(at.input, inputs.size());
  }
}

TEST(Work, IsCutSoThatBothRanksEndTogether) {
  const InputShape packed{1000, 0, 0, true};
  const InputList inputs = of_shapes({{1000}, packed, packed});
  const Work work(inputs, uncovered(inputs, {}), {}, 1);
  EXPECT_EQ(work.fair_cut({200, 800}, 0.5), 500);
  // 600 bytes for the first; 800 passed at half the cost, and 200, for the second.
  EXPECT_EQ(work.fair_cut({1200, 2000}, 0.5), 1800);
  EXPECT_EQ(work.fair_cut({1800, 2000}, 0.5), 2000);
  EXPECT_EQ(work.fair_cut({1200, 3000}, 0.5), 2000);
}

TEST(Plan, RunsOfPartsCoverWhatIsLeftOnceAndEvenly) {
  std::mt19937_64 random(1);
  for (size_t round = 0; round < 2000; ++round) {
    const uint64_t total = 1 + random() % 300;
    const InputList inputs = of_shapes({{total}});
    std::vector<Part> done;
    std::vector<int> times_covered(total);
    for (uint64_t at = random() % 200; at + 20 < total; at += 20 + random() % 50) {
      done.push_back({{0, at}, {0, at + 1 + random() % 20}});
      std::fill_n(&times_covered[at], done.back().end.offset - at, 1);
    }
    const uint64_t part_size = 1 + random() % 60;
    const uint64_t ranks = 1 + random() % 12;
    const Work work(inputs, uncovered(inputs, done), part_size, ranks);
    const Plan& plan = work.plan();
    for (uint64_t rank = 0; rank < ranks; ++rank) {
      uint64_t bytes = 0;
      for (uint64_t i = plan.first_part_of(rank); i < plan.first_part_of(rank + 1); ++i) {
        ASSERT_LE(plan.part(i).size(), part_size);
        bytes += plan.part(i).size();
        for (uint64_t at = plan.part(i).begin; at < plan.part(i).end; ++at) ++times_covered.at(at);
      }
      ASSERT_LE(bytes, plan.bytes() / ranks + part_size + 1);
    }
    ASSERT_EQ(times_covered, std::vector<int>(total, 1));
  }
}

TEST(Plan, OneHugeFileIsSharedEqually) {
  const Plan plan({{0, 230 * kGiB}}, {}, 64);
  EXPECT_LE(plan.part(0).size(), 256 * kMiB);
  for (uint64_t rank = 0; rank <= 64; ++rank)
    EXPECT_EQ(plan.first_part_of(rank), rank * plan.parts() / 64);
}

}  // namespace
}  // namespace tokenmill::test
