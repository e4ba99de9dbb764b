#include <gtest/gtest.h>

#include "core/byte_search.hpp"
#include "core/failed_download.hpp"
#include "core/letter_case.hpp"
#include "core/utf8.hpp"

namespace tokenmill::test {
namespace {

TEST(Utf8Repair, ReplacesEachInvalidSequenceAsPythonDoes) {
  EXPECT_EQ(repaired_utf8("x\xFFy\xE2\x82 z\xED\xA0\x80é\xF0\x9F\x98"),
            "x\uFFFDy\uFFFD z\uFFFD\uFFFD\uFFFDé\uFFFD");
}

TEST(JsonString, HasNumericOrPythonEscapes) {
  EXPECT_EQ(json_string("\"\\\n\x01é\xFF"), R"("\"\\\u000a\u0001é\udcff")");
  std::string out;
  append_json_string("\"\n\r\t\b\f\x01é", JsonEscapes::python, out);
  EXPECT_EQ(out, R"("\"\n\r\t\b\f\u0001é")");
}

TEST(ByteOrderMarks, AreSkippedUpToACount) {
  EXPECT_EQ(skip_bom("\uFEFF\uFEFFx\uFEFF"), "x\uFEFF");
  EXPECT_EQ(skip_bom("\uFEFF\uFEFFx", 1), "\uFEFFx");
}

TEST(BytePair, IsFoundAtEveryPlaceAmongFalseStarts) {
  for (size_t size = 2; size < 200; ++size) {
    for (size_t at = 0; at + 1 < size; ++at) {
      std::string text(size, 'a');
      text[at / 3] = text[at / 2] = '<';
      text.replace(at, 2, "<|");
      ASSERT_EQ(find_byte_pair(text, '<', '|'), at);
      ASSERT_EQ(find_byte_pair(text, '<', '|', at + 1), text.npos);
      ASSERT_EQ(find_byte_pair(text.substr(0, at + 1), '<', '|'), at);
    }
  }
}

TEST(LetterCase, IsIgnoredInEveryScript) {
  EXPECT_TRUE(is_same_in_any_case("ŁÓDŹ_Текст", "łódź_тЕКСТ"));
  EXPECT_TRUE(is_same_in_any_case("ΛΌΓΟΣ", "λόγος"));
  EXPECT_TRUE(is_same_in_any_case("\xFF", "\xFF"));
  EXPECT_FALSE(is_same_in_any_case("text", "tex"));
  EXPECT_FALSE(is_same_in_any_case("é", "\xC3"));
  EXPECT_EQ(match_in_any_case("Ж.a", "ж"), 2);
}

TEST(FailedDownloads, AreRecognizedByTheirStart) {
  EXPECT_TRUE(is_lfs_pointer("\uFEFFversion https://git-lfs.github.com/spec/v1\n"));
  EXPECT_TRUE(is_web_page("\n<!DOCTYPE HTML>"));
  EXPECT_TRUE(is_web_page("<?xml version=\"1.0\"?>\n<Error><Code>AccessDenied</Code>"));
  EXPECT_FALSE(is_web_page("<?xml version=\"1.0\"?>\n<book>"));
}

}  // namespace
}  // namespace tokenmill::test
