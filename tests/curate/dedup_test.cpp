#include <gtest/gtest.h>
#include <algorithm>
#include "curate/dedup/leader_table.hpp"
#include "curate/dedup/minhash.hpp"
#include "curate/disk_array.hpp"
#include "support/models.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

Sketch sketch_of(std::span<const uint64_t> shingles, Kernel kernel = supported_kernels().back()) {
  MinHasher hasher(kernel);
  hasher.add(shingles.first(shingles.size() / 3));
  hasher.add(shingles.subspan(shingles.size() / 3));
  return hasher.finish();
}

std::vector<uint64_t> random_numbers(Random& random, size_t count) {
  std::vector<uint64_t> numbers(count);
  std::ranges::generate(numbers, std::ref(random));
  return numbers;
}

TEST(MinHash, AllKernelsGiveTheSameSketch) {
  Random random(1);
  for (const size_t count : {0U, 1U, 7U, 1000U}) {
    const std::vector<uint64_t> shingles = random_numbers(random, count);
    for (const Kernel kernel : supported_kernels()) {
      EXPECT_EQ(sketch_of(shingles, kernel), sketch_of(shingles, Kernel::portable));
    }
    EXPECT_EQ(sketch_of(shingles) == Sketch(), count == 0);
  }
}

// The count of equal rows must be binomial: dependent rows would widen it.
TEST(MinHash, RowsAreUnbiasedAndIndependent) {
  constexpr size_t kPairs = 2000;
  Random random(2);
  double sum = 0;
  double squares = 0;
  for (size_t pair = 0; pair < kPairs; ++pair) {
    const std::vector<uint64_t> all = random_numbers(random, 100);
    const auto equal = static_cast<double>(
        count_equal_bytes(sketch_of(std::span(all).first(85)), sketch_of(std::span(all).last(85))));
    sum += equal;
    squares += equal * equal;
  }
  const double chance = 0.7 + 0.3 / 256;
  const double mean = sum / kPairs;
  EXPECT_NEAR(mean, kSketchRows * chance, 0.4);
  EXPECT_NEAR(squares / kPairs - mean * mean, kSketchRows * chance * (1 - chance), 2.5);
}

TEST(LeaderTable, KeepsTheLeastEntryOfEachKeyInAnyOrder) {
  LeaderTable table(3, 64);
  table.reset(64);
  const std::vector<uint64_t> entries{7, 5, 1, 7, 2, 9, 8, 0, 4, 7, 2, 3};
  table.add(entries);
  std::vector<uint64_t> leaders(4);
  table.find(entries, leaders);
  EXPECT_EQ(leaders, (std::vector<uint64_t>{3, 3, 4, 3}));
  EXPECT_TRUE(table.has_collision());
  EXPECT_FALSE(table.has_overflow());
}

TEST(LeaderTable, ReportsAnOverflowUntilItIsReset) {
  Random random(3);
  LeaderTable table(2, 64);
  table.reset(64);
  table.add(random_numbers(random, 200));
  EXPECT_TRUE(table.has_overflow());
  table.reset(32);
  table.add(random_numbers(random, 40));
  EXPECT_FALSE(table.has_overflow() || table.has_collision());
}

TEST(DiskArray, BehavesLikeAnArrayAtAnyDensity) {
  const Scratch folder;
  Random random(4);
  std::vector<uint64_t> model(200'000);
  DiskArray<uint64_t> array(folder.path() / "array", model.size());
  for (const size_t count : {0U, 5U, 400U, 100'000U}) {
    std::vector<uint64_t> slots = random_numbers(random, count);
    for (uint64_t& slot : slots) slot %= model.size();
    std::ranges::sort(slots);
    array.update(slots, [](size_t i, uint64_t& value) { value += i; });
    for (size_t i = 0; i < count; ++i) model[slots[i]] += i;
    const std::vector<uint64_t> values = array.gather(slots);
    for (size_t i = 0; i < count; ++i) ASSERT_EQ(values[i], model[slots[i]]);
  }
  std::vector<uint64_t> all(model.size());
  array.read(0, all);
  EXPECT_EQ(all, model);
}

}  // namespace
}  // namespace tokenmill::test
