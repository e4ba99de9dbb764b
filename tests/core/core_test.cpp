#include <gtest/gtest.h>

#include <cstdlib>

#include "core/hash.hpp"
#include "core/memory_budget.hpp"
#include "core/pages.hpp"
#include "core/utf8.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

TEST(Numbers, Sizes) {
  EXPECT_EQ(parse_size("4096"), 4096);
  EXPECT_EQ(parse_size("512M"), 512 * kMiB);
  EXPECT_EQ(parse_size("2GiB"), 2 * kGiB);
  EXPECT_EQ(parse_size("1.5 kb"), 1536);
  for (const char* wrong :
       {"", "M", "-1", "1.5", "1X", "1MM", "1,5G", "1.2.3K", "1e3", "99999999T"}) {
    EXPECT_EQ(parse_size(wrong), std::nullopt) << wrong;
  }
}

TEST(Numbers, Formats) {
  EXPECT_EQ(format_size(1023), "1023 B");
  EXPECT_EQ(format_size(3 * kGiB / 2), "1.5 GiB");
  EXPECT_EQ(format_count(1002003, "shard"), "1,002,003 shards");
  EXPECT_EQ(format_count(1, "shard"), "1 shard");
  EXPECT_EQ(format_duration(200), "3 min 20 s");
  EXPECT_EQ(format_duration(7500), "2 h 5 min");
  EXPECT_THROW(narrow<uint16_t>(65536), Error);
}

TEST(Utf8, EveryCharacterGoesThereAndBack) {
  for (char32_t code = 0; code < 0x110000; ++code) {
    const std::string bytes = encode_utf8(code);
    std::string_view rest = bytes;
    ASSERT_EQ(is_valid_utf8(bytes), code < 0xD800 || code > 0xDFFF);
    ASSERT_EQ(take_character(rest), code);
    ASSERT_TRUE(rest.empty());
  }
}

TEST(Utf8, UsersTextStaysText) {
  EXPECT_EQ(printable("é\n\x1B[2J\xFF"), R"(é\x0a\x1b[2J\xff)");
  EXPECT_EQ(json_string("é\"\\\n\xFF"), R"("é\"\\\u000a\udcff")");
}

TEST(Hash, PiecesGiveTheHashOfTheWhole) {
  EXPECT_EQ(format_hash(hash_bytes("")), "2d06800538d394c2");
  const std::string bytes(5000, 'x');
  Hasher hasher;
  hasher.add(bytes.substr(0, 1234));
  hasher.add(bytes.substr(1234));
  EXPECT_EQ(parse_hash(format_hash(hasher.value())), hash_bytes(bytes));
  EXPECT_EQ(parse_hash("12"), std::nullopt);
}

TEST(PendingFile, AppearsWholeOrNotAtAll) {
  const Scratch scratch;
  const fs::path path = scratch.write("file", "old");
  PendingFile(path).append("abandoned");
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 1);

  const std::string large(9 * kMiB, 'x');  // Several steps of write-back.
  PendingFile file(path);
  for (int i = 0; i < 3; ++i) file.append(large);
  EXPECT_EQ(read_file(path), "old");
  file.commit();
  EXPECT_TRUE(read_file(path) == large + large + large);
}

TEST(Pages, ReleasedPagesAreNoLongerResident) {
  Pages pages(32 * kMiB);
  std::fill_n(pages.data(), pages.size(), 'x');
  const uint64_t before = resident_memory();
  pages.release_from(1);
  EXPECT_LT(resident_memory(), before - 24 * kMiB);
  EXPECT_EQ(pages.data()[0], 'x');
}

TEST(MemoryBudget, NamesALimitThatWouldDo) {
  MemoryBudget budget(64 * kMiB);
  budget.charge(60 * kMiB);
  budget.check();
  EXPECT_EQ(budget.spare(), 4 * kMiB);
  budget.charge(10 * kMiB);
  EXPECT_TRUE(fails_with("use --memory-limit 71M", [&] { budget.check(); }));
}

TEST(MemoryBudget, TheDefaultLimitIsAShareOfTheTightestGrant) {
  for (const char* name : {"SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_CPUS_ON_NODE"})
    ::unsetenv(name);
  const Scratch root;
  const auto limit_in_mib = [&](uint64_t ranks) {
    return default_memory_limit(ranks, root.path()) / kMiB;
  };
  root.write("proc/meminfo", "MemTotal:       10240000 kB\n");
  EXPECT_EQ(limit_in_mib(1), 1024);
  EXPECT_EQ(limit_in_mib(10), 800);

  root.write("proc/self/cgroup", "4:memory:/old\n0::/job/step\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/job/memory.max", std::to_string(2000 * kMiB));
  EXPECT_EQ(limit_in_mib(2), 800);
  root.write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", std::to_string(1000 * kMiB));
  EXPECT_EQ(limit_in_mib(2), 400);

  ::setenv("SLURM_MEM_PER_CPU", "100", 1);
  ::setenv("SLURM_CPUS_ON_NODE", "5", 1);
  EXPECT_EQ(limit_in_mib(2), 200);
  ::setenv("SLURM_MEM_PER_NODE", "250", 1);
  EXPECT_EQ(limit_in_mib(2), 100);
}

}  // namespace
}  // namespace tokenmill::test
