#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <tuple>
#include <vector>

#include "export/sort/fragment_sorter.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

// With 64 KiB, one merge takes two runs, so the largest case needs several levels.
TEST(FragmentSorter, SortsInMemoryAndInAnyNumberOfLevels) {
  const Scratch scratch;
  for (const uint64_t count : {0, 1, 10, 30, 1000}) {
    std::mt19937_64 random(count);
    FragmentSorter sorter(64 * kKiB, scratch.path());
    std::vector<std::tuple<uint64_t, uint64_t, std::string>> expected;
    for (uint64_t document = 0; document < count; ++document) {
      const size_t size = document % 7 == 3 ? Fragment::kMaxContent : random() % 100;
      const std::string content(size, static_cast<char>(document));
      const Fragment header{random() % 50, document, 0, static_cast<uint16_t>(size),
                            Fragment::Kind::ids};
      std::vector<uint64_t> words(header.words());
      std::memcpy(words.data(), &header, sizeof(header));
      content.copy(reinterpret_cast<char*>(words.data() + Fragment::kHeaderWords), size);
      sorter.add(words);
      expected.emplace_back(header.slot, document, content);
    }
    EXPECT_TRUE(fs::is_empty(scratch.path()));

    decltype(expected) sorted;
    for (sorter.finish(); sorter.front() != nullptr; sorter.pop())
      sorted.emplace_back(sorter.front()->slot, sorter.front()->document,
                          sorter.front()->content());
    std::ranges::sort(expected);
    EXPECT_EQ(sorted, expected);
  }
}

}  // namespace
}  // namespace tokenmill::test
