#include <gtest/gtest.h>

#include <random>

#include "dataset/index.hpp"
#include "dataset/shard_writer.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

uint64_t hash_as_stored(const std::vector<TokenId>& ids, size_t id_bytes) {
  const std::vector<uint16_t> narrowed(ids.begin(), ids.end());
  return hash_bytes(id_bytes == 2 ? bytes_of(std::span(narrowed)) : bytes_of(std::span(ids)));
}

class Shards : public testing::TestWithParam<size_t> {
 protected:
  Shards() { make_folder(layout.shards()); }

  void write_shard(const std::vector<size_t>& lengths) {
    const Position begin{index.shard_names.size(), 0};
    writer.begin(begin);
    for (const size_t length : lengths) {
      writer.push(1);
      writer.abandon_document();
      std::vector<TokenId>& ids = documents.emplace_back(length);
      for (TokenId& id : ids)
        writer.push(id = static_cast<TokenId>(random() % (GetParam() == 2 ? 65536 : 300000)));
      writer.end_document({documents.size() / 2, documents.size()},
                          fmt::format("file {}", documents.size() / 2));
    }
    index.add_shard(writer.commit({begin.input, 1}, {}, {}, index.histogram));
    writer.wait_for_disk();
  }

  Scratch scratch;
  Layout layout{scratch.path()};
  ShardWriter writer{layout, 42, GetParam(), 1000};
  std::mt19937_64 random{1};
  std::vector<std::vector<TokenId>> documents;
  Index index;
};

// Empty, tiny, just around the buffer's size, and with documents that stream through it.
TEST_P(Shards, GiveBackWhatWasWritten) {
  for (const auto& lengths : std::vector<std::vector<size_t>>{{},
                                                              {1},
                                                              {3, 5, 2},
                                                              {196607},
                                                              {196608},
                                                              {196609},
                                                              {10, 700000, 10, 200000},
                                                              {},
                                                              std::vector<size_t>(40, 9000)}) {
    write_shard(lengths);
  }
  write_index(layout, index);
  const Index read = read_index(layout);
  ASSERT_EQ(read.documents(), documents.size());
  Digest digest;
  for (size_t i = 0; i < documents.size(); ++i) {
    const Document document = read_document(layout, read, i);
    ASSERT_TRUE(document.ids == documents[i]) << i;
    EXPECT_EQ(document.origin.path, fmt::format("file {}", (i + 1) / 2));
    EXPECT_EQ(document.origin.position, i + 1);
    digest.add_document(hash_as_stored(documents[i], GetParam()));
  }
  EXPECT_EQ(read.digest.value(), digest.value());
  Histogram recounted;
  for (const std::string& name : read.shard_names)
    ShardReader(layout.folder() / name).add_lengths_to(recounted);
  EXPECT_TRUE(bytes_of(recounted.counts()) == bytes_of(read.histogram.counts()));
}

TEST_P(Shards, KeepMoreArraysAndTheTally) {
  const std::vector<Position> rows{{1, 2}, {3, uint64_t{1} << 40U}};
  Tally tally{3, 1, 5, 7};
  tally.drop(Drop("null"));
  tally.drop(Drop("too_deep"));
  writer.begin({0, 0});
  writer.commit({2, 9}, tally, std::array{Array::of_rows<Position>("more/rows", rows)},
                index.histogram);
  writer.wait_for_disk();
  const ShardReader shard(layout.shard({0, 0}));
  EXPECT_EQ(shard.rows<Position>("more/rows"), rows);
  EXPECT_EQ(shard.tally(), tally);
  EXPECT_EQ(shard.fingerprint(), 42);
  EXPECT_EQ(shard.entry().part, (Part{{0, 0}, {2, 9}}));
}

TEST_P(Shards, OneThatIsNotCommittedLeavesNothing) {
  {
    ShardWriter other(layout, 42, GetParam(), 10);
    other.begin({0, 0});
    other.reject("file", 0, Drop("invalid_json"), "why");
  }
  EXPECT_TRUE(fs::is_empty(layout.shards()));
  EXPECT_TRUE(fs::is_empty(layout.rejected()));
}

TEST_P(Shards, ADatasetWithOneShortOrMissingDoesNotOpen) {
  write_shard({5});
  write_index(layout, index);
  fs::resize_file(layout.shard({0, 0}), 1000);
  EXPECT_TRUE(fails_with("not the size", [&] { read_index(layout); }));
  EXPECT_TRUE(fails_with("is damaged", [&] { ShardReader(layout.shard({0, 0})); }));
  fs::remove(layout.shard({0, 0}));
  EXPECT_TRUE(fails_with("is missing", [&] { read_index(layout); }));
}

INSTANTIATE_TEST_SUITE_P(IdBytes, Shards, testing::Values(2, 4));

TEST(Layout, NamesSortInOrderAndAreRecognized) {
  EXPECT_LT(Layout::shard_name({9, 230 * kGiB}), Layout::shard_name({10, 5}));
  const std::string name = fs::path(Layout::shard_name({7, 12})).filename();
  EXPECT_EQ(Layout::position_in(name), (Position{7, 12}));
  EXPECT_EQ(Layout::position_in(name + ".partial"), (Position{7, 12}));
  EXPECT_EQ(Layout::position_in(name + ".backup"), std::nullopt);
  EXPECT_EQ(Layout::position_in("notes.h5"), std::nullopt);
}

TEST(Digest, FollowsItsDefinition) {
  Digest digest;
  digest.add_document(UINT64_MAX);
  EXPECT_EQ(digest.value(), 7);
  digest.add_document(1);
  EXPECT_EQ(digest.value(), 7 * 1099511628211U + 1);
}

TEST(Histogram, BinsAndPercentiles) {
  EXPECT_EQ(Histogram::edge(65536), 65536);
  EXPECT_EQ(Histogram::edge(65537), 66048);
  EXPECT_EQ(Histogram::edge(65538), 66564);
  Histogram histogram;
  histogram.add_documents(std::vector<uint64_t>{0, 2, 5, 8, 8 + 66047});
  EXPECT_EQ(histogram.counts().size(), 65537);
  EXPECT_EQ(histogram.percentile(0), 2);
  EXPECT_EQ(histogram.percentile(75), 3);
  EXPECT_EQ(histogram.percentile(76), 66047);
}

}  // namespace
}  // namespace tokenmill::test
