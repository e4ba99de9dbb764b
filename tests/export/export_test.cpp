#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "export/export_job.hpp"
#include "support/context.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

class Exporting : public testing::Test, protected TestContext {
 protected:
  Amount run(std::string_view dataset, std::string_view format) {
    const OptionTable table = export_option_table();
    OptionValues values(table);
    values.add("to", std::string(format));
    values.add("output", scratch.path() / format);
    values.add_operand(frozen(dataset));
    const ExportOptions options = read_export_options(values);
    ExportJob job(context, options);
    options.format->write(job);
    return job.total();
  }

  Scratch scratch;
};

TEST_F(Exporting, EveryFormatWritesAllDocumentsAndKeepsAnEarlierExport) {
  const Index index = read_index(Layout(frozen("text")));
  for (const ExportFormat& format : export_formats()) {
    if (format.write == nullptr || format.holds_fields) continue;  // They need Python or Arrow.
    const Amount result = run("text", format.name);
    EXPECT_EQ(result.documents, index.documents());
    EXPECT_EQ(result.tokens, index.tokens());
    EXPECT_TRUE(fails_with("--overwrite", [&] { run("text", format.name); }));
  }
  EXPECT_EQ(read_file(scratch.path() / "megatron.bin").size(), 2 * index.tokens());
}

TEST_F(Exporting, MasksAreNotLostInSilence) {
  EXPECT_TRUE(fails_with("would lose", [&] { run("chat", "megatron"); }));
  EXPECT_TRUE(fs::is_empty(scratch.path()));
}

}  // namespace
}  // namespace tokenmill::test
