#include <gtest/gtest.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "commands/convert.hpp"
#include "commands/inspect.hpp"
#include "commands/verify.hpp"
#include "core/utf8.hpp"
#include "support/context.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

// A job that version 0.1.0 began, and a table with one option more than it had.
class OldJob : public testing::Test, protected TestContext {
 protected:
  OldJob() {
    fs::copy(frozen("unfinished/dataset"), scratch.path(), fs::copy_options::recursive);
    table.push_back(
        {.name = "new-option", .type = ValueType::size, .help = "", .default_value = "1K"});
    values.add_operand(frozen("unfinished/corpus.jsonl"));
    values.add("tokenizer", frozen("text/tokenizer"));
    values.add("output", scratch.path());
  }

  std::optional<DatasetSummary> run() { return convert(context, read_pass_options(values)); }

  Scratch scratch;
  OptionTable table = convert_command().options;
  OptionValues values{table};
};

TEST_F(OldJob, ResumesWhileTheNewOptionIsAtItsDefault) {
  const std::optional<DatasetSummary> dataset = run();
  ASSERT_TRUE(dataset && dataset->report);
  EXPECT_EQ(dataset->report->parts_reused, 2);
  EXPECT_EQ(format_hash(dataset->index.digest.value()),
            trimmed(read_file(frozen("unfinished/digest.txt"))));

  values.add("new-option", "1024");
  run();
  EXPECT_NE(messages.find("nothing is left to do"), std::string::npos);
  EXPECT_NE(verify(context, {scratch.path(), {}, false, {}}).find("is sound"), std::string::npos);
}

TEST_F(OldJob, IsAnotherJobWithAnotherValue) {
  values.add("new-option", "2K");
  EXPECT_TRUE(fails_with(R"(was made without --new-option "2048")", [&] { run(); }));
}

TEST(Commands, NoCommandHasAnOptionTwice) {
  for (const Command& command : commands()) {
    std::set<std::string_view> names;
    for (const Option& option : command.options) {
      EXPECT_TRUE(names.insert(option.name).second) << command.name << " --" << option.name;
      EXPECT_EQ(option.takes_value(), !option.placeholder.empty()) << option.name;
    }
  }
}

TEST(Commands, InspectReturnsItsText) {
  EXPECT_NE(inspect({frozen("text"), true, 2}).find(R"("ids":[8,14,17,23,20,29,35])"),
            std::string::npos);
}

}  // namespace
}  // namespace tokenmill::test
