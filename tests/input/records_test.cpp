#include <gtest/gtest.h>

#include "input/formats/detection.hpp"
#include "input/reading.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

using namespace std::string_literals;
using Texts = std::vector<std::string>;

Texts texts_in(const std::string& name, const std::string& file, const ReadOptions& options = {},
               uint64_t memory = 64 * kMiB) {
  const Scratch scratch;
  Texts texts;
  for (const Seen& seen : Corpus({scratch.write(name, file)}, options, memory).read()) {
    texts.push_back(seen.text);
  }
  return texts;
}

ReadOptions text_by(DocumentUnit unit, const std::string& separator = "") {
  ReadOptions options;
  options.unit = unit;
  options.separator = separator;
  return options;
}

TEST(Text, OnlyLfEndsALine) {
  EXPECT_EQ(texts_in("a.txt", "\uFEFFa\r\n\n b\rc\u2028\u0085\f\r\r\n\uFEFFd\uFEFF"),
            (Texts{"a", "<empty>", " b\rc\u2028\u0085\f\r", "d\uFEFF"}));
}

TEST(Text, Paragraphs) {
  EXPECT_EQ(texts_in("a.txt", "\na\r\nb\r\n\r\n\n\nc\n \nd\n", text_by(DocumentUnit::paragraph)),
            (Texts{"a\nb", "c\n \nd"}));
}

TEST(Text, WholeFiles) {
  EXPECT_EQ(texts_in("a.txt", "\uFEFFa\r\n\r\nb\n", text_by(DocumentUnit::file)),
            Texts{"a\n\nb\n"});
}

TEST(Text, OverlappingSeparatorsAreOneBoundaryAndAdjacentOnesTwo) {
  EXPECT_EQ(texts_in("a.txt", "a=====b==", text_by(DocumentUnit::separated, "==")),
            (Texts{"a", "b"}));
  EXPECT_EQ(texts_in("a.txt", "a<s><s>b", text_by(DocumentUnit::separated, "<s>")),
            (Texts{"a", "<empty>", "b"}));
  EXPECT_EQ(texts_in("a.txt", "a\r\n-\r\nb", text_by(DocumentUnit::separated, "\n-\n")),
            (Texts{"a", "b"}));
}

TEST(Text, ACutPrefersALineEndThenASpaceThenACharacterBoundary) {
  ReadOptions options = text_by(DocumentUnit::file);
  options.cut_text_at = 8;
  EXPECT_EQ(texts_in("a.txt", "01234567a b\ncd", options), (Texts{"01234567a b\n", "cd"}));
  EXPECT_EQ(texts_in("a.txt", "01234567a b cd", options), (Texts{"01234567a", " b cd"}));
  EXPECT_EQ(texts_in("a.txt", "0123456語ab", options), (Texts{"0123456語", "ab"}));
}

TEST(Text, InvalidUtf8IsABadRecord) {
  EXPECT_EQ(texts_in("a.txt", "ok\n\xCF\xF0\xE8\n\xED\xA0\x80\nok"),
            (Texts{"ok", "<invalid_utf8>", "<invalid_utf8>", "ok"}));
}

TEST(JsonLines, EachLineGivesItsTextOrItsOwnReason) {
  const auto nested = [](size_t depth) {
    return R"({"text":"ok","a":)" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}";
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"text":"a\u0000\"\ud83d\ude00\ufeff"})", "a\0\"😀\uFEFF"s},
      {R"({"n":NaN,"big":123456789012345678901234567890,"e":1e999,"text":"ok"})", "ok"},
      {R"({"meta":{"text":"inner","l":[{},[],null,"x"]},"text":"outer"})", "outer"},
      {R"({"text":"first","t\u0065xt":"last"})", "last"},
      {R"({"a":"text" , "text" : "ok" })", "ok"},
      {R"({"\ud83d":"\ud83d","text":"ok"})", "ok"},
      {R"({"text":"\ude00\ud83d\u0041\\ud83d\ud83d\ude00\ud83d"})", "\uFFFD\uFFFDA\\ud83d😀\uFFFD"},
      {R"({"text":"\ud83d\u0041"})", "\uFFFDA"},
      {R"({"text":"\ude00"})", "\uFFFD"},
      {R"({"\ud83d":"a"})", "<missing_field>"},
      {R"({"text":null})", "<null>"},
      {"{}", "<missing_field>"},
      {R"({"texts":"a","tex":"b"})", "<missing_field>"},
      {R"({"text":7})", "<not_a_string>"},
      {R"({"text":["a"]})", "<not_a_string>"},
      {"[]", "<not_an_object>"},
      {"null", "<not_an_object>"},
      {"words", "<invalid_json>"},
      {"{", "<invalid_json>"},
      {R"({"text":"a"}{"text":"b"})", "<invalid_json>"},
      {R"({"text":"a"}})", "<invalid_json>"},
      {R"({"text":"a"},)", "<invalid_json>"},
      {R"({"text":"a",})", "<invalid_json>"},
      {R"({"text":"a","m":{"k":1})", "<invalid_json>"},
      {R"({"m":[1,2},"text":"a"})", "<invalid_json>"},
      {R"({"m":[1,{"text":"a"})", "<invalid_json>"},
      {R"({"m":,"text":"a"})", "<invalid_json>"},
      {R"({"m":nul,"text":"a"})", "<invalid_json>"},
      {R"({"m":"a":"b"},"text":"a"})", "<invalid_json>"},
      {R"({"text":"\x41"})", "<invalid_json>"},
      {"{\"text\":\"a\tb\"}", "<invalid_json>"},
      {"{\"text\":\"\xFF\"}", "<invalid_utf8>"},
      {nested(1000), "ok"},
      {nested(1001), "<too_deep>"},
  };
  for (const auto& [line, expected] : cases) {
    EXPECT_EQ(texts_in("a.jsonl", R"({"text":"1"})"
                                  "\n" +
                                      line +
                                      "\n"
                                      R"({"text":"2"})"),
              (Texts{"1", expected, "2"}))
        << line.substr(0, 80);
  }
}

TEST(JsonLines, FieldPaths) {
  const std::string line = R"({"a":{"b":["x",{"c":"y"}],"bc":"no"},"k.l":"z"})";
  const std::vector<std::pair<std::string, std::string>> cases{{"a.b[0]", "x"},
                                                               {"a.b[1].c", "y"},
                                                               {"k.l", "z"},
                                                               {"a.b[2]", "<missing_field>"},
                                                               {"a", "<not_a_string>"}};
  for (const auto& [path, expected] : cases) {
    ReadOptions options;
    options.text.fields = {path};
    EXPECT_EQ(texts_in("a.jsonl", line, options), Texts{expected}) << path;
  }
}

TEST(Memory, ARecordThatDoesNotFitNamesAShareThatWould) {
  const std::string text(3 * kMiB, 'x');
  for (const auto& file : {std::pair{"a.txt", text}, {"a.jsonl", R"({"text":")" + text + "\"}"}}) {
    try {
      texts_in(file.first, file.second, {}, kMiB);
      ADD_FAILURE() << file.first << " fitted";
    } catch (const MemoryShortage& shortage) {
      EXPECT_EQ(texts_in(file.first, file.second, {}, shortage.needed()), Texts{text});
      EXPECT_THROW(texts_in(file.first, file.second, {}, shortage.needed() - 2), MemoryShortage);
    }
  }
}

TEST(Reader, AFileThatChangesIsAnError) {
  const Scratch scratch;
  for (const char* later : {"a\n", "a\nb\nc\n"}) {
    Corpus corpus({scratch.write("a.txt", "a\nb\n")}, {});
    scratch.write("a.txt", later);
    EXPECT_TRUE(fails_with("changed while it was being read", [&] { corpus.read(); }));
  }
}

TEST(Format, ComesFromNameAndContent) {
  EXPECT_EQ(&detect_format({"a.JSONL", "oops"}, {}), &kJsonlFormat);
  EXPECT_EQ(&detect_format({"a.txt", "\uFEFF\n{\"text\":1}"}, {}), &kJsonlFormat);
  EXPECT_EQ(&detect_format({"xab", "cut\"}\n{\"text\":1}"}, {}), &kJsonlFormat);
  ReadOptions with_field;
  with_field.text.fields = {"content"};
  EXPECT_EQ(&detect_format({"xab", "a long tail"}, with_field), &kJsonlFormat);
  EXPECT_EQ(&detect_format({"a.txt", "words"}, with_field), &kTextFormat);
  EXPECT_EQ(&detect_format({"a", "{braces} and [1] words"}, {}), &kTextFormat);
  EXPECT_EQ(&detect_format({"a.json", "{\n\"a\":1}"}, text_by(DocumentUnit::file)), &kTextFormat);
  EXPECT_EQ(&detect_format({"a.jsonl", "{}"}, text_by(DocumentUnit::file)), &kJsonlFormat);
}

TEST(Format, JsonIsLinesUnlessAValueSaysOtherwise) {
  for (const char* head :
       {R"([ {"text":"a"}])", "{\n  \"text\": \"a\"\n}", "{\"a\":1,\n \"b\":2}", "[\n", "[]"}) {
    EXPECT_EQ(&detect_format({"a.jsonl", head}, {}), &kJsonFormat) << head;
  }
  for (const char* head : {"[]\n{}", "{\"a\":\n{\"b\":2}", "{\"a\":\"cut\n", "{}\n{}"}) {
    EXPECT_EQ(&detect_format({"a.json", head}, {}), &kJsonlFormat) << head;
  }
}

TEST(Format, WhatWouldBeMisreadIsRefusedByName) {
  const std::vector<std::array<std::string, 2>> cases{
      {"\x1F\x8B\x08", "compressed twice"},
      {"h\0e\0l\0l\0o\0"s, "UTF-16"},
  };
  for (const auto& file : cases) {
    EXPECT_TRUE(fails_with(file[1], [&] { detect_format({"a.txt", file[0]}, {}); }));
  }
}

TEST(Format, AnArchiveIsKnownByItsContent) {
  EXPECT_EQ(&detect_format({"a.txt", "PK\x03\x04"}, {}), &kZipFormat);
  EXPECT_EQ(&detect_format({"a.txt", std::string(257, '\0') + "ustar\0"s}, {}), &kTarFormat);
}

TEST(Tables, QuotesAndRaggedRows) {
  EXPECT_EQ(
      texts_in("a.csv", "a,text\n1,\"x\"\"\r\ny\"\r\n2,5\" disk\n3,\"x\"y\n4,a,b\n5\n6,z,,\n\n7,"),
      (Texts{"x\"\ny", "5\" disk", "<invalid_row>", "<invalid_row>", "<missing_field>", "z",
             "<empty>"}));
  EXPECT_EQ(texts_in("a.tsv", "text\tb\n\"Hi\" he said\t1\n\"open\t2\nlast\t3"),
            (Texts{"\"Hi\" he said", "\"open", "last"}));
  EXPECT_EQ(texts_in("a.csv", "text\na, b; c\n\"d,e\"\n"), (Texts{"a, b; c", "d,e"}));
  EXPECT_EQ(texts_in("a.csv", "a,text\r1,x\r2,\"y\nz\"\r"), (Texts{"x", "y\nz"}));
}

TEST(Tables, SpacesAreTextUnlessTheHeaderHasOneAfterEachDelimiter) {
  EXPECT_EQ(texts_in("a.csv", "a, text\n1, \"x, y\"\n  \n2,  z"), (Texts{"x, y", " z"}));
  EXPECT_EQ(texts_in("a.csv", "a,text\n1, x \n"), Texts{" x "});
}

TEST(Tables, ARecordThatHoldsTheNameIsNoHeader) {
  EXPECT_TRUE(fails_with("--header no", [] { texts_in("a.csv", "1,a\n2,b\n3,c\n4,text\n5,d"); }));
}

TEST(Tables, ColumnsByNumberNeedAWordOnTheHeader) {
  ReadOptions options;
  options.text.fields = {"1"};
  EXPECT_TRUE(fails_with("--header yes or no", [&] { texts_in("a.csv", "a,b\n", options); }));
}

TEST(Sequential, EveryBoundaryGivesTheSameRecords) {
  const Scratch scratch;
  ReadOptions options = text_by(DocumentUnit::line);
  options.cut_text_at = options.cut_reach = 4;
  for (const auto& [name, file] : std::vector<std::pair<std::string, std::string>>{
           {"a.json", R"([{"text":"a]\"}"} ,7,"s",{"text":"b"}] {"text":"c\\"})"},
           {"a.csv", "t\n\nid,text\n1,\"a\n2,b\"\n3,\"c\"d\n4,e"},
           {"a.txt",
            "\xFF\xFE"
            "a\0\n\0b\0c\0 \0d\0e\0f\0g\0h\0i\0j\0k\0\n\0"s}}) {
    Corpus corpus({scratch.write(name, file)}, options);
    const std::vector<Seen> whole = corpus.read();
    EXPECT_GE(whole.size(), 3) << name;
    for (uint64_t first = 1; first < corpus.size(); ++first) {
      for (uint64_t second = first; second < corpus.size(); ++second) {
        ASSERT_EQ(corpus.read({first, second}), whole) << name << ' ' << first << ' ' << second;
      }
    }
  }
}

}  // namespace
}  // namespace tokenmill::test
