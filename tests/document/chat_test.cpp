#include "document/chat/chat_document_builder.hpp"
#include "document/chat/cutting.hpp"
#include "document/chat/placeholders.hpp"
#include "document/chat/python_json.hpp"
#include "document/chat/renderer.hpp"
#include "document/chat_fixture.hpp"
#include "support/models.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

TEST_F(ChatReading, EveryShapeGivesTheSameTurns) {
  for (
      const char* record :
      {R"({"system":"s","instruction":"q","input":"","output":"a"})",
       R"({"SYSTEM_PROMPT":"s","Question":"q","Answer":"a"})",
       R"({"system":"s","conversations":[{"from":"human","value":"q"},{"from":"gpt","value":"a"}]})",
       R"({"prompt":[{"role":"developer","content":"s"},
                      {"role":"user","content":[{"type":"text","text":"q"}]}],
            "completion":[{"role":"assistant","content":"a"}]})"}) {
    EXPECT_EQ(turns(record), "s|q|a") << record;
  }
  EXPECT_EQ(turns(R"({"history":[["h","i"]],"prompt":"q","input":"r","output":"a"})"),
            "|h|i|q\nr|a");
  EXPECT_EQ(turns(R"({"prompt":"q","chosen":"a","rejected":"b"})"), "|q|a/b");
}

TEST_F(ChatReading, FlagsNameOtherFieldsAndRoles) {
  options.fields = {{"messages", "log.all"}, {"role", "who"}, {"content", "says[0]"}};
  options.roles = {{"me", "user"}};
  EXPECT_EQ(turns(R"({"log":{"all":[{"who":"me","says":["q"]},{"who":"gpt","says":["a"]}]}})"),
            "|q|a");
}

TEST_F(ChatReading, ABadRecordNamesItsCause) {
  EXPECT_EQ(turns(R"({"prompt":"q","reply":"a"})"),
            R"(<missing_field> no answer (found "prompt", "reply"); name the field with )"
            "--response-field or --chosen-field");
  EXPECT_TRUE(turns(R"({"messages":[{"role":"gpt","content":"a"}]})")
                  .starts_with("<bad_conversation> message 1 is the assistant's, out of turn"));
  EXPECT_EQ(turns(R"({"prompt":"","output":""})"), "<empty> ");
}

TEST_F(ChatReading, ToolCallsAreWrittenAsTheTemplateHasThem) {
  const char* record = R"({"messages":[{"role":"user","content":"q"},{"role":"assistant",
      "tool_calls":[{"function":{"name":"f","arguments":"{\"a\":1.50}"}}]}]})";
  EXPECT_EQ(turns(record),
            "|q|<tool_call>\n{\"name\": \"f\", \"arguments\": {\"a\": 1.5}}\n</tool_call>");
  template_name = "chatml";
  EXPECT_TRUE(turns(record).starts_with("<bad_conversation> it uses tools"));
}

TEST_F(ChatReading, EachImageGetsOnePlaceholder) {
  const Template vision(load_template("qwen2_vl"));
  Conversation bare = read(R"({"prompt":"q","output":"a","images":["a.png",{"path":"b.png"}]})");
  EXPECT_THROW(settle_placeholders(Template(load_template("chatml")), bare), WrongTemplate);
  EXPECT_TRUE(settle_placeholders(vision, bare));
  EXPECT_EQ(bare.messages[0].text, "<image><image>q");
  EXPECT_FALSE(settle_placeholders(vision, bare));
  bare.images.pop_back();
  EXPECT_THROW(settle_placeholders(vision, bare), BadRecord);
}

// The tokenizer has one piece for each byte, so that ids and masks can be shown as text.
TEST_F(ChatReading, TheMaskCoversAnswersAndTheirEndToken) {
  HandMadeModel model;
  model.byte_fallback = true;
  model.escape_whitespaces = false;
  model.pieces.push_back({"</s>", 0, HandMadeModel::kControl});
  const Tokenizer tokenizer(model.bytes(), "model");
  const std::unique_ptr<Encoder> encoder = tokenizer.make_encoder({});
  const Template form(R"({"user":"Q{{content}}A"})");
  const Conversation conversation =
      read(R"({"history":[["1","22"]],"prompt":"</s>","output":"3"})");
  const auto mask = [&] {
    IdWriter writer(*encoder, tokenizer.vocab_size(), {});
    writer.restart(kMiB);
    std::vector<std::vector<Segment>> sides;
    Renderer(options, form, tokenizer, {{}, 1}, writer).render(conversation, {}, sides);
    std::string text;
    for (const Segment& segment : sides.at(0)) text.append(segment.size, "-+"[segment.is_trained]);
    return text;
  };
  EXPECT_EQ(mask(), "---+++------++");
  options.mask_history = true;
  EXPECT_EQ(mask(), "------------++");
}

TEST(PythonJson, IsWhatJsonDumpsWrites) {
  JsonParser parser;
  const FieldValue& value = *parser.parse(R"({"ü\n\u0001":[1.0,1e-7,1E22,-0,1e999,true,null,{}]})");
  std::string flat;
  dump_as_python(value, 0, kMiB, flat);
  EXPECT_EQ(flat, R"({"ü\n\u0001": [1.0, 1e-07, 1e+22, 0, Infinity, true, null, {}]})");
  std::string indented;
  dump_as_python(*parser.parse(R"({"a":[1]})"), 2, kMiB, indented);
  EXPECT_EQ(indented, "{\n  \"a\": [\n    1\n  ]\n}");
  EXPECT_THROW(dump_as_python(value, 0, 10, flat), MemoryShortage);
}

TEST(Cutting, SparesTheShorterOfQuestionAndAnswer) {
  const auto kept = [](uint64_t question, uint64_t answer, uint64_t max_length) {
    std::array<Segment, 2> turn{{{.size = question}, {.size = answer}}};
    cut_turns(turn, max_length, false);
    return std::pair<int, int>(turn[0].kept, turn[1].kept);
  };
  EXPECT_EQ(kept(100, 4, 10), std::pair(6, 4));
  EXPECT_EQ(kept(4, 100, 10), std::pair(4, 6));
  EXPECT_EQ(kept(30, 20, 10), std::pair(6, 4));
  EXPECT_EQ(kept(3, 2, 10), std::pair(3, 2));
}

TEST(Cutting, NoticesMediaThatIsCut) {
  std::array<Segment, 2> turn{{{.size = 9, .media_end = 6}, {.size = 2, .is_trained = true}}};
  cut_end(turn, 6);
  EXPECT_FALSE(remains_of(turn).lost_media);
  EXPECT_EQ(remains_of(turn).trained, 0);
  cut_end(turn, 5);
  EXPECT_TRUE(remains_of(turn).lost_media);
}

TEST(Templates, AllBuiltInOnesLoadAndMistakesAreNamed) {
  for (const std::string_view name : built_in_templates()) {
    EXPECT_EQ(Template(load_template(std::string(name))).name, name);
  }
  EXPECT_TRUE(fails_with("is no key", [] { Template(R"({"user":"{{content}}","usr":""})"); }));
  EXPECT_TRUE(fails_with("0 times", [] { Template(R"({"user":"x"})"); }));
}

}  // namespace
}  // namespace tokenmill::test
