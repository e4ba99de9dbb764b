#include "cluster/assignments.hpp"

#include <gtest/gtest.h>

namespace tokenmill::test {
namespace {

constexpr RankState kIdle{0, 0, {}, true};

RankState busy(double spare_seconds, ByteRange gift = {}) { return {0, spare_seconds, gift}; }

TEST(Orders, TheSlowestAreAskedOnceForEachRankThatStaysIdle) {
  const auto assignments =
      assign_work(std::vector{busy(1, {5, 9}), kIdle, busy(3), kIdle, busy(2), kIdle, busy(0)});
  EXPECT_EQ(assignments[1].take, (ByteRange{5, 9}));
  for (size_t rank = 0; rank < assignments.size(); ++rank) {
    EXPECT_EQ(assignments[rank].give, rank == 2 || rank == 4) << rank;
    EXPECT_EQ(assignments[rank].take.size() > 0, rank == 1) << rank;
    EXPECT_FALSE(assignments[rank].leave);
  }
}

TEST(Orders, NoneLeavesWhileAGiftIsOnItsWay) {
  RankState giver = kIdle;
  giver.stolen_range = {5, 9};
  EXPECT_FALSE(assign_work(std::vector{kIdle, giver})[0].leave);
  EXPECT_TRUE(assign_work(std::vector{kIdle, kIdle})[0].leave);
}

TEST(Orders, AStopReachesAllAndWaitsForTheBusy) {
  RankState failed = kIdle;
  failed.is_stopping = true;
  for (const Assignment& order : assign_work(std::vector{busy(9, {5, 9}), failed})) {
    EXPECT_TRUE(order.stop);
    EXPECT_FALSE(order.leave || order.give || order.take.size() > 0);
  }
  EXPECT_TRUE(assign_work(std::vector{kIdle, failed})[0].leave);
}

}  // namespace
}  // namespace tokenmill::test
