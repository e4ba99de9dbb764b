#include <gtest/gtest.h>

#include "core/numbers.hpp"
#include "report/progress_line.hpp"
#include "report/summary.hpp"

namespace tokenmill {
namespace {

TEST(ProgressLine, ALogGetsALineNowAndThen) {
  ProgressLine line(1000 * kMiB, 500 * kMiB, false);
  EXPECT_EQ(line.update(kMiB, 0.5), "");
  EXPECT_EQ(line.update(100 * kMiB, 2), "tokenmill:  60% of 1000.0 MiB, 50.0 MiB/s, 8.0 s left\n");
  size_t lines = 0;
  for (int second = 3; second < 3600; ++second)
    lines += line.update(200 * kMiB, second).empty() ? 0 : 1;
  EXPECT_EQ(lines, 63);
  EXPECT_EQ(line.clear(), "");
}

TEST(ProgressLine, ATerminalGetsABarInWholeLinesThatIsCleared) {
  ProgressLine line(4 * kMiB, 0, true);
  EXPECT_EQ(line.update(kMiB, 1),
            "\r\x1B[K[######                  ]  25% of 4.0 MiB, 1.0 MiB/s, 3.0 s left\x1B[A\n");
  EXPECT_EQ(line.clear(), "\r\x1B[K\x1B[A\n");
  EXPECT_EQ(line.clear(), "");
}

TEST(Summary, TheHistogramHasABarForEachDoubling) {
  Histogram histogram;
  histogram.add_documents(std::vector<uint64_t>{0, 4, 11, 16, 36});
  EXPECT_EQ(draw_histogram(length_buckets(histogram)),
            "       Length in tokens     Documents         Of tokens\n"
            "                  4 - 7             3  75.0%      44.4% ########################\n"
            "                 8 - 15             0   0.0%       0.0%\n"
            "                16 - 20             1  25.0%      55.6% ########\n");
}

TEST(Page, AnEmptyDatasetHasNoChartAndDividesByNothing) {
  for (const char* kind : {"text", "chat", "preference"}) {
    Index index;
    index.kind = kind;
    Report report;
    report.sources = {{"empty.jsonl", 1, 0, 0}};
    report.ranks = 1;
    report.rank_bytes = {0};
    report.rank_seconds = {0};
    const std::string page = report_html(index, report);
    EXPECT_NE(page.find("The dataset has no documents."), std::string::npos);
    for (const char* wrong : {"nan", "inf", "class=\"chart\""}) {
      EXPECT_EQ(page.find(wrong, page.find("<body>")), std::string::npos) << wrong;
    }
  }
}

}  // namespace
}  // namespace tokenmill
