#include "input/glob.hpp"

#include <gtest/gtest.h>

namespace tokenmill::test {
namespace {

TEST(Glob, AStarStaysInOneNameAndTwoSpanFolders) {
  EXPECT_TRUE(matches_glob("a/*.p[xy]", "a/b.py"));
  EXPECT_FALSE(matches_glob("a/*.py", "a/b/c.py"));
  EXPECT_TRUE(matches_glob("a/**/*.py", "a/c.py"));
  EXPECT_TRUE(matches_glob("**/b/**/c", "b/b/x/c/c"));
  EXPECT_FALSE(matches_glob("**/b/c", "b/c/d"));
}

TEST(Glob, ASelectionMatchesWholeNamesAnywhere) {
  EXPECT_TRUE(FileSelection::matches("tests", "a/tests/b.py"));
  EXPECT_TRUE(FileSelection::matches("tests/", "tests/b.py"));
  EXPECT_FALSE(FileSelection::matches("tests", "a/contests/b.py"));
  EXPECT_FALSE(is_hidden_path("../a/./b.txt"));
  EXPECT_TRUE(is_hidden_path("a/.git/b"));
}

}  // namespace
}  // namespace tokenmill::test
