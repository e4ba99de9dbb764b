#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "options/option_rows.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

using Texts = std::vector<std::string>;

struct Settings {
  uint64_t size = 0;
  Texts tags;
};

class Options : public testing::Test {
 protected:
  OptionRows<Settings> rows{
      {{.name = "size", .type = ValueType::size, .help = "how much", .default_value = "1K"},
       [](const OptionValue& value, Settings& out) { out.size = value.size(); }},
      {{.name = "tag", .help = "", .repeats = true},
       [](const OptionValue& value, Settings& out) { out.tags.push_back(value.utf8()); }}};
  OptionTable table = join_tables({table_of(rows),
                                   {{.name = "mode", .help = "", .choices = {"fast", "slow"}},
                                    {.name = "loud", .type = ValueType::flag, .help = ""},
                                    {.name = "log", .help = "", .effect = Effect::none}}});
  OptionValues values{table};
};

TEST_F(Options, RowsStoreTheValuesOrTheDefault) {
  values.add("tag", "a");
  values.add("tag", "b");
  Settings settings;
  store_values(rows, values, settings);
  EXPECT_EQ(settings.size, 1024);
  EXPECT_EQ(settings.tags, (Texts{"a", "b"}));
  EXPECT_EQ(table.front().description(), "how much (default: 1K)");
}

TEST_F(Options, OnlyWhatChangesADatasetIsRecorded) {
  values.add("size", "1024");
  values.add("loud", "no");
  values.add("log", "file");
  EXPECT_TRUE(values.recorded().empty());
  values.add("size", "2KiB");
  values.add("mode", "FAST");
  values.add("loud", "Yes");
  EXPECT_EQ(values.recorded(),
            (RecordedOptions{{"size", {"2048"}}, {"mode", {"fast"}}, {"loud", {"true"}}}));
}

TEST_F(Options, AWrongValueIsRefusedWithItsPlace) {
  values.add("mode", "medium", "job.ini, line 3: ");
  EXPECT_TRUE(fails_with(R"(job.ini, line 3: --mode takes one of fast, slow, not "medium")",
                         [&] { static_cast<void>(values.recorded()); }));
}

TEST_F(Options, TheCommandLineReplacesAnExcludedOptionOfTheConfigFile) {
  values.add("mode", "fast", "job.ini, line 1: ");
  values.add("loud", "true");
  values.keep_one_of("mode", "loud");
  EXPECT_FALSE(values.is_given("mode"));
  values.add("mode", "fast");
  EXPECT_THROW(values.keep_one_of("mode", "loud"), UsageError);
}

}  // namespace
}  // namespace tokenmill::test
