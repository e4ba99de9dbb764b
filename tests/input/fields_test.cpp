#include <gtest/gtest.h>

#include "input/json/json_parser.hpp"
#include "input/reading.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

using FieldType = FieldValue::Type;

// One line for a tree, which shows every type.
std::string outline(const FieldValue& value) {
  std::string text = value.key.empty() ? "" : fmt::format("{}=", value.key);
  if (value.type == FieldType::null) return text + "null";
  if (value.type == FieldType::unread) return text + "?";
  if (value.type == FieldType::string) return text + fmt::format("'{}'", value.text);
  if (value.has_text()) return text.append(value.text);
  text += value.type == FieldType::list ? '[' : '{';
  for (const FieldValue& item : value.items) text += outline(item) + ' ';
  return text + (value.type == FieldType::list ? ']' : '}');
}

std::string first_fields(const std::string& name, const std::string& file,
                         std::vector<std::string> keys, uint64_t memory = 64 * kMiB) {
  const Scratch scratch;
  ReadOptions options;
  options.keys = std::move(keys);
  const InputList inputs = probed({scratch.write(name, file)}, options);
  RecordReader reader(inputs, options, memory);
  reader.open(inputs.part(0, inputs.total_bytes()));
  const Record& record = *reader.next();
  return record.drop ? std::string(name_of(*record.drop)) : outline(*record.fields);
}

TEST(FieldPath, LeadsThroughKeysAndIndexes) {
  JsonParser parser;
  const FieldValue& record = *parser.parse(
      R"({"a":{"b":["x",{"c":"y"}],"bc":"no"},"k.l":["z"],"k":{"l":[0,1]},"Łódź":2,"n":null})");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a.b[0]", "x"}, {"A.B[1].C", "y"}, {"a.b[2]", "-"}, {"a.b[x]", "-"}, {"a.b[0", "-"},
      {"a.b0", "-"},   {"k.l[1]", "1"},   {"łÓDŹ", "2"},   {"n", "-"},      {"a.b[0].c", "-"}};
  for (const auto& [path, expected] : cases) {
    const FieldValue* found = record.find(FieldPath(path));
    EXPECT_EQ(found != nullptr ? found->text : "-", expected) << path;
  }
  EXPECT_EQ(record.find(FieldPath("k.l"))->items.size(), 1);
  EXPECT_EQ(record.follow(FieldPath("n"))->type, FieldType::null);
}

TEST(FieldValue, AnExactKeyWinsAndThenTheLast) {
  JsonParser parser;
  const FieldValue& record = *parser.parse(R"({"a":1,"a":2,"A":3,"B":4,"B":5})");
  for (const auto& [name, expected] : {std::pair{"a", "2"}, {"A", "3"}, {"b", "5"}}) {
    EXPECT_EQ(record.find(name)->text, expected);
    EXPECT_EQ(record.find(FieldPath(name))->text, expected);
  }
}

TEST(JsonParser, GivesTypesAndKeepsTheDigits) {
  JsonParser parser;
  const FieldValue& values = *parser.parse("[true, -12345678901234567890123, 1.50, 1e3, \"1\"]");
  std::vector<FieldType> types;
  types.reserve(values.items.size());
  for (const FieldValue& item : values.items) types.push_back(item.type);
  using enum FieldValue::Type;
  EXPECT_EQ(types, (std::vector{boolean, integer, real, real, string}));
  EXPECT_EQ(outline(values), "[true -12345678901234567890123 1.50 1e3 '1' ]");
  for (const char* invalid : {"", "1 2", "{", "[1-]", "tru", "\"\\x\""}) {
    EXPECT_EQ(parser.parse(invalid), nullptr) << invalid;
  }
}

TEST(FieldTree, ACopyOutlivesItsSource) {
  FieldTree tree;
  tree.root = tree.keep(*JsonParser().parse(R"({"a":["b",{"c":1}]})"));
  EXPECT_EQ(outline(tree.root), "{a=['b' {c=1 } ] }");
}

TEST(Fields, ComeFromEveryFormatWithTheOthersUnread) {
  const std::string expected = "{id=? Q='x\"y' }";
  EXPECT_EQ(first_fields("a.jsonl", R"({"id":[1],"Q":"x\"y"})", {"q", "r"}), expected);
  EXPECT_EQ(first_fields("a.json", R"([{"id":7,"Q":"x\"y"}])", {"q", "r"}), expected);
  EXPECT_EQ(first_fields("a.csv", "id,Q\n7,\"x\"\"y\"\n", {"q", "r"}), expected);
  EXPECT_EQ(first_fields("a.tsv", "id\tQ\n7\n", {"q"}), "missing_field");
}

TEST(Fields, ATreeThatDoesNotFitNamesAShareThatWould) {
  std::string record = R"({"q":[0)";
  for (int i = 0; i < 100'000; ++i) record += ",0";
  record += "]}";
  try {
    first_fields("a.jsonl", record, {"q"}, kMiB);
    ADD_FAILURE() << "it fitted";
  } catch (const MemoryShortage& shortage) {
    EXPECT_TRUE(first_fields("a.jsonl", record, {"q"}, shortage.needed()).starts_with("{q=[0 0"));
  }
}

TEST(Reader, PollsItsContextOnTheWayUpToAPart) {
  struct StopAtOnce final : TaskContext {
    void poll() override {
      if (++polls == 5) throw Error("stopped");
    }
    int polls = 0;
  } task;
  const Scratch scratch;
  const InputList inputs = probed({scratch.write("a.csv", "text\n" + std::string(kMiB, '\n'))});
  RecordReader reader(inputs, {}, kMiB, &task);
  reader.open(inputs.part(kMiB, inputs.total_bytes()));
  EXPECT_TRUE(fails_with("stopped", [&] { reader.next(); }));
}

TEST(Formats, EachHasItsOwnNameAndCanBeDescribed) {
  for (const InputFormat* format : kInputFormats) EXPECT_EQ(format_by_name(format->name), format);
  EXPECT_EQ(format_by_extension(".ndjson"), &kJsonlFormat);
  EXPECT_EQ(format_by_extension(""), nullptr);
  const Scratch scratch;
  const std::string table = scratch.write("b.csv", "text\nb\n");
  EXPECT_EQ(describe_files(probed({scratch.write("a.txt", "a"), table, table})),
            "2 CSV files and 1 plain text file");
}

}  // namespace
}  // namespace tokenmill::test
