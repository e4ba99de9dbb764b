#include "cli/command_line.hpp"

#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "pipeline/pass_options.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

using Words = std::vector<std::string>;

PassOptions convert_with(Words words) {
  words.insert(words.begin(), {"--tokenizer", "t", "--output", "o"});
  std::vector<std::string> warnings;
  OptionValues values = read_arguments(commands().front(), words, warnings);
  commands().front().prepare(values);
  return read_pass_options(values);
}

TEST(CommandLine, Convert) {
  const PassOptions options = convert_with(
      {"b", "--memory-limit=2GiB", "a", "--bad-records", "skip", "--encoder", "portable"});
  EXPECT_EQ(options.corpus.inputs, (Words{"b", "a"}));
  EXPECT_EQ(options.memory_limit, 2 * kGiB);
  EXPECT_TRUE(options.corpus.skip_bad_records);
  EXPECT_EQ(options.model.encoder.kernel, Kernel::portable);
  EXPECT_FALSE(options.output.overwrite);
  const Words twice{"convert", "-j", "8", "a", "--tokenizer", "t", "--output", "o", "-j3"};
  EXPECT_EQ(parse_command_line(twice).ranks, 3);
}

TEST(CommandLine, Separators) {
  for (const auto& [given, meant] : std::vector<std::pair<std::string, std::string>>{
           {R"(\n\t\\n\d\)", "\n\t\\n\\d\\"}, {"---", "---"}, {"-- 8< --", "-- 8< --"}}) {
    EXPECT_EQ(convert_with({"a", "--separator", given}).corpus.reading.separator, meant);
  }
}

TEST(CommandLine, MistakesAreUsageErrorsThatNameTheFlag) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "no INPUT"},
      {{"a", "--memory"}, "'--memory'"},
      {{"a", "--part-size", "0"}, "--part-size takes a size"},
      {{"a", "--document", "page"}, "one of line, paragraph, file, not \"page\""},
      {{"a", "-j", "0"}, "--ranks takes auto or a whole number"},
      {{"a", "--add-token", ""}, "--add-token"},
      {{"a", "--sentencepiece-version", "0.2"}, "a version such as 0.2.1"},
      {{"a", "--field", ""}, "--field"},
      {{"a", "--document", "file", "--separator", "x"}, "exclude each other"},
      {{"a", "--config", "missing.ini"}, "missing.ini"},
      {{"a", "--config", "/dev/null"}, "pipe or device"},
  };
  for (const auto& mistake : cases) {
    EXPECT_THROW(convert_with(mistake.first), UsageError) << mistake.second;
    EXPECT_TRUE(fails_with(mistake.second, [&] { convert_with(mistake.first); }));
  }
}

TEST(ConfigFile, TokensRepeatAndThoseOnTheCommandLineReplaceThem) {
  const Scratch scratch;
  const std::string path = scratch.write("job.ini", "input=a\nadd-token=<a>\nadd-token=<b>\n");
  EXPECT_EQ(convert_with({"--config", path}).model.tokenizing.added_tokens, (Words{"<a>", "<b>"}));
  EXPECT_EQ(convert_with({"--config", path, "--add-token=y", "--add-token=x"})
                .model.tokenizing.added_tokens,
            (Words{"y", "x"}));
}

TEST(ConfigFile, AsWindowsSavesItAndTheCommandLineWins) {
  const Scratch scratch;
  const std::string path =
      scratch.write("job.ini",
                    "\uFEFF; a job\r\n[convert]\r\ninput = a#1.txt\r\ninput=b  # more\r\n"
                    "Memory_Limit = 1G\r\nseparator = \" # \"\r\noverwrite = Yes\r\noutput = x");
  const PassOptions options = convert_with({"--config", path});
  EXPECT_EQ(options.corpus.inputs, (Words{"a#1.txt", "b"}));
  EXPECT_EQ(options.memory_limit, kGiB);
  EXPECT_EQ(options.corpus.reading.separator, " # ");
  EXPECT_TRUE(options.output.overwrite);
  EXPECT_EQ(options.output.folder, "o");

  const PassOptions overridden = convert_with({"--config", path, "c", "--document", "file"});
  EXPECT_EQ(overridden.corpus.inputs, Words{"c"});
  EXPECT_EQ(overridden.corpus.reading.unit, DocumentUnit::file);
}

TEST(ConfigFile, MistakesNameTheLine) {
  const Scratch scratch;
  for (const char* line :
       {"colour = red", "part-size = big", "words", "field = \"open", "eos = none"}) {
    const std::string path = scratch.write("job.ini", std::string("eos = auto\n") + line);
    EXPECT_TRUE(fails_with("job.ini, line 2: ", [&] {
      convert_with({"a", "--config", path});
    })) << line;
  }
}

}  // namespace
}  // namespace tokenmill::test
