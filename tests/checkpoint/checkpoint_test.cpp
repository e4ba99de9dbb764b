#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "checkpoint/committed.hpp"
#include "checkpoint/output_folder.hpp"
#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "input/listing.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

class Claiming : public testing::Test {
 protected:
  std::vector<Position> claim(const std::vector<std::string>& names,
                              const std::string& tokenizer = "model", bool overwrite = false) {
    std::vector<std::string> paths;
    paths.reserve(names.size());
    for (const std::string& name : names) paths.push_back(scratch.write(name, "text"));
    const InputList inputs = list_inputs(paths, {}, kGiB);
    const TokenizerFile file{scratch.write("given.model", tokenizer), "tokenizer.model",
                             hash_bytes(tokenizer)};
    return claim_output(layout,
                        JobIdentity(fmt::format(R"({{"tokenizer_xxh3":"{}"{}}})",
                                                format_hash(file.hash), more_options),
                                    inputs),
                        {&file, 1}, overwrite);
  }

  void start_job() {
    claim({"here/a", "here/sub/b"});
    scratch.write(layout.shard({1, 5}), "shard");
  }

  Scratch scratch;
  Layout layout{scratch.path() / "out"};
  std::string more_options = R"(,"field":"text")";
};

TEST_F(Claiming, AMovedCorpusIsTheSameJob) {
  start_job();
  EXPECT_EQ(claim({"there/deep/a", "there/deep/sub/b"}), (std::vector<Position>{{1, 5}}));
}

TEST_F(Claiming, AnotherJobIsRefusedByName) {
  start_job();
  EXPECT_TRUE(fails_with("another tokenizer", [&] { claim({"here/a", "here/sub/b"}, "other"); }));
  EXPECT_TRUE(fails_with(R"("sub/b" as input 2, not "c")", [&] { claim({"here/a", "here/c"}); }));
  EXPECT_TRUE(fails_with(R"(one more input, "sub/b")", [&] { claim({"here/a"}); }));
  EXPECT_TRUE(fails_with(R"(without the input "c")", [&] {
    claim({"here/a", "here/sub/b", "here/c"});
  }));
  more_options = R"(,"field":"body")";
  EXPECT_TRUE(fails_with(R"(--field "text", not "body")", [&] {
    claim({"here/a", "here/sub/b"});
  }));
  EXPECT_EQ(read_file(layout.tokenizer() / "tokenizer.model"), "model");
}

TEST_F(Claiming, AnOptionThatOnlyOneJobRecordsIsNamed) {
  start_job();
  more_options += R"(,"later":"5")";
  EXPECT_TRUE(fails_with(R"(was made without --later "5")", [&] {
    claim({"here/a", "here/sub/b"});
  }));
  claim({"here/a", "here/sub/b"}, "model", true);
  scratch.write(layout.shard({1, 5}), "shard");
  more_options = R"(,"field":"text")";
  EXPECT_TRUE(fails_with(R"(was made with --later "5")", [&] { claim({"here/a", "here/sub/b"}); }));
}

TEST_F(Claiming, AJobWithNoShardYetMayBeChanged) {
  claim({"a"});
  EXPECT_TRUE(claim({"b"}, "other").empty());
  EXPECT_EQ(read_file(layout.tokenizer() / "tokenizer.model"), "other");
}

TEST_F(Claiming, LeftoversAreClearedAndCommittedFilesKept) {
  start_job();
  const std::string partial = scratch.write(layout.shard({0, 0}).concat(".partial"), "");
  const std::string with_token = scratch.write(partial_path(layout.index(), 7), "");
  const std::string orphan = scratch.write(layout.rejected({0, 0}), "");
  const std::string list = scratch.write(layout.rejected({1, 5}), "");
  claim({"here/a", "here/sub/b"});
  EXPECT_FALSE(fs::exists(partial));
  EXPECT_FALSE(fs::exists(with_token));
  EXPECT_FALSE(fs::exists(orphan));
  EXPECT_TRUE(fs::exists(list));
}

TEST_F(Claiming, OverwriteRemovesOnlyWhatTokenmillWrote) {
  start_job();
  scratch.write(layout.index(), "index");
  const std::string notes = scratch.write(layout.shards() / "notes.txt", "mine");
  EXPECT_TRUE(claim({"other"}, "model", true).empty());
  EXPECT_FALSE(fs::exists(layout.index()));
  EXPECT_FALSE(fs::exists(layout.shard({1, 5})));
  EXPECT_EQ(read_file(notes), "mine");
}

TEST_F(Claiming, SomeoneElsesFilesAreNotReplaced) {
  for (const fs::path& path : {layout.job(), layout.index(), layout.report(), layout.report_page(),
                               layout.tokenizer() / "tokenizer.model"}) {
    scratch.write(path, R"({"text":"mine"})");
    EXPECT_TRUE(fails_with(path.string() + " is in the way", [&] { claim({"a"}, "model", true); }));
    EXPECT_EQ(read_file(path), R"({"text":"mine"})");
    fs::remove(path);
  }
  scratch.write(layout.shards() / "mine.h5", "mine");
  EXPECT_TRUE(fails_with("mine.h5 is not tokenmill's", [&] { claim({"a"}, "model", true); }));
}

TEST(Copies, EachShardIsKeptOnceAndOverlapsGo) {
  const auto copy = [](uint64_t begin, uint64_t end, uint64_t folder) {
    ShardCopy made{{}, folder};
    made.entry.part = {{0, begin}, {0, end}};
    return made;
  };
  std::vector<StaleShard> stale;
  const std::vector<ShardCopy> chosen =
      choose_copies({copy(0, 10, 0), copy(10, 15, 0), copy(15, 25, 0), copy(30, 40, 0),
                     copy(0, 10, 4), copy(10, 20, 4), copy(30, 40, 4)},
                    stale);
  using Pairs = std::vector<std::pair<uint64_t, uint64_t>>;
  Pairs kept;
  Pairs removed;
  for (const ShardCopy& shard : chosen)
    kept.emplace_back(shard.entry.part.end.offset, shard.folder);
  for (const StaleShard& shard : stale) removed.emplace_back(shard.begin.offset, shard.number);
  EXPECT_EQ(kept, (Pairs{{10, 0}, {20, 4}, {40, 4}}));
  EXPECT_EQ(removed, (Pairs{{10, 0}, {15, 0}}));
}

}  // namespace
}  // namespace tokenmill::test
