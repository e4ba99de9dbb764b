#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "core/pages.hpp"
#include "storage/direct_writer.hpp"
#include "storage/lease.hpp"
#include "storage/line_reader.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

TEST(PendingFile, TwoWritersOfOneTargetLeaveEachOtherAlone) {
  const Scratch scratch;
  const fs::path target = scratch.path() / "shard.h5";
  std::optional<PendingFile> loser(target);
  PendingFile winner(target);
  winner.append("new");
  loser->append("old and longer");
  EXPECT_EQ(partials_of(target).size(), 2);
  loser.reset();
  EXPECT_FALSE(path_exists(target));
  winner.commit();
  EXPECT_EQ(read_file(target), "new");
  EXPECT_TRUE(partials_of(target).empty());
}

TEST(PendingFile, PartialNamesLeadToTheirTarget) {
  EXPECT_EQ(target_of_partial(partial_path("a.h5", 5).native()), "a.h5");
  EXPECT_EQ(target_of_partial("a.h5.partial"), "a.h5");
  EXPECT_EQ(target_of_partial("a.h5"), std::nullopt);
}

// A buffer that is not aligned is refused for direct I/O, as one on a disk with large sectors is.
TEST(DirectWriter, WritesEveryByteWhateverTheBuffer) {
  const Scratch scratch;
  const Pages pages(size_t{1} << 16U);
  const std::span<char> all(pages.data(), pages.size());
  for (const std::span<char> buffer : {all, all.subspan(1, 1000), all.first(0)}) {
    PendingFile pending(scratch.path() / "file");
    DirectWriter writer(pending.file(), 4096, buffer);
    std::string expected(4096, '\0');
    for (size_t size = 1; size < 100'000; size = 3 * size + 1) {
      const std::string bytes(size, static_cast<char>(size));
      writer.append(bytes);
      expected += bytes;
    }
    writer.finish();
    pending.commit();
    EXPECT_TRUE(read_file(scratch.path() / "file") == expected);
  }
}

TEST(Stat, OnlyAMissingFileIsAbsent) {
  const Scratch scratch;
  const fs::path file = scratch.write("file", "four");
  EXPECT_EQ(stat_file(file).value_or(FileStatus()).stamp.size, 4);
  EXPECT_FALSE(path_exists(file / "below"));
  fs::create_symlink("loop", scratch.path() / "loop");
  EXPECT_THROW(path_exists(scratch.path() / "loop"), IoError);
  EXPECT_FALSE(try_stat_file(scratch.path() / "loop"));
}

TEST(LineReader, LinesMayBeEmptyLongOrUnfinished) {
  const Scratch scratch;
  const std::string longest(200'000, 'x');
  LineReader reader(scratch.write("lines", "a\n\n" + longest + "\nlast"));
  std::vector<std::string> lines;
  for (std::string line; reader.read(line);) lines.push_back(line);
  EXPECT_EQ(lines, (std::vector<std::string>{"a", "", longest, "last"}));
}

TEST(Lease, HasOneHolderAtATime) {
  const Scratch scratch;
  const fs::path path = scratch.path() / "lock";
  {
    const Lease lease(path, "out");
    EXPECT_TRUE(
        fails_with("out is in use by another job", [&] { const Lease other(path, "out"); }));
  }
  EXPECT_FALSE(path_exists(path));
  const Lease lease(path, "out");
  remove_file(path);
  EXPECT_TRUE(fails_with("was removed", [&] { lease.check_afresh(); }));
}

}  // namespace
}  // namespace tokenmill::test
