#include "report/charts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "core/numbers.hpp"

namespace tokenmill {
namespace {

/// Places are from 0 at the left to 1 at the right.
struct ChartColumn {
  double left = 0;
  double right = 0;
  double value = 0;
  double solid = 0;  // Above this it is pale.
  std::string tip;
};

struct ChartTick {
  double place = 0;
  std::string label;
};

// 1, 2 or 5 times a power of ten, of which four reach `most`.
double grid_step(double most) {
  const double power = std::pow(10, std::floor(std::log10(most / 4)));
  for (const double factor : {1, 2, 5}) {
    if (4 * factor * power >= most) return factor * power;
  }
  return 10 * power;
}

std::string short_count(double count) {
  size_t thousands = 0;
  for (; count >= 1000 && thousands < 4; ++thousands) count /= 1000;
  return fmt::format("{:g}{}", count,
                     std::string_view(" kMBT").substr(thousands, thousands > 0 ? 1 : 0));
}

std::string short_seconds(double seconds) {
  return seconds < 1000 ? fmt::format("{:g} s", seconds) : short_count(seconds) + " s";
}

// "512", "4K", "1M".
std::string short_power_of_two(uint64_t exponent) {
  const uint64_t unit = exponent / 10;
  return fmt::format("{}{}", 1U << (exponent % 10),
                     std::string_view(" KMGTPE").substr(unit, unit > 0 ? 1 : 0));
}

Html column_chart(std::string_view title, std::span<const ChartColumn> columns,
                  std::span<const ChartTick> ticks, double min_step, std::string (*label)(double)) {
  constexpr double kBase = 180;       // In pixels, from the top.
  constexpr double kMinHeight = 1.5;  // So that one outlier among millions shows.
  double most = min_step;
  for (const ChartColumn& column : columns) most = std::max(most, column.value);
  const double step = std::max(min_step, grid_step(most));
  const int lines = static_cast<int>(std::ceil(most / step));
  const auto height = [&](double value) {
    return value > 0 ? std::max(kMinHeight, kBase * value / (lines * step)) : 0;
  };

  Html shapes;
  for (int line = 0; line <= lines; ++line) {
    shapes += Html::of(
        R"(<line x2="100%" y1="{0:.1f}" y2="{0:.1f}"/><text class="y" x="-8" y="{0:.1f}">{1}</text>)",
        kBase - height(line * step), label(line * step));
  }
  for (const ChartColumn& column : columns) {
    const double width = 100 * (column.right - column.left);
    const double gap = std::min(0.06 * width, 0.15);
    const auto box = [&](const char* kind, double value) {
      return Html::of(
          R"(<rect class="{}" x="{:.2f}%" width="{:.2f}%" y="{:.1f}" height="{:.1f}"/>)", kind,
          100 * column.left + gap, width - 2 * gap, kBase - height(value), height(value));
    };
    shapes += Html::of("\n<g><title>{}</title>{}{}</g>", column.tip,
                       column.solid < column.value ? box("pale", column.value) : Html(),
                       box("solid", column.solid));
  }
  for (const auto& [place, text] : ticks) {
    shapes += Html::of(
        R"(<line x1="{0:.2f}%" x2="{0:.2f}%" y1="{1}" y2="{2}"/><text x="{0:.2f}%" y="{3}">{4}</text>)",
        100 * place, kBase, kBase + 5, kBase + 19, text);
  }
  return Html::of(
      "<div class=\"chart\"><svg height=\"{}\" role=\"img\" aria-label=\"{}\">{}</svg></div>\n",
      kBase + 24, title, shapes);
}

}  // namespace

// A column ends at its longest length, so all that a cutoff keeps whole is left of its tick.
Html length_chart(const Histogram& histogram) {
  constexpr int kMaxColumns = 64;
  constexpr int kMaxTicks = 8;
  const auto doublings_to = [](uint64_t length) {
    return static_cast<int>(std::bit_width(saturating_sub(length, 1)));
  };
  const std::span<const uint64_t> counts = histogram.counts();
  const int low = doublings_to(histogram.percentile(0)) - 1;
  const int high = doublings_to(histogram.percentile(100));
  const int steps = std::clamp(kMaxColumns / (high - low), 1, 8);
  const auto place = [&](uint64_t length) {
    return (std::log2(std::max(static_cast<double>(length), 0.5)) - low) / (high - low);
  };

  std::vector<ChartColumn> columns;
  size_t bin = 0;
  auto before = static_cast<uint64_t>(std::exp2(low));
  for (int step = low * steps + 1; step <= high * steps; ++step) {
    const auto longest = static_cast<uint64_t>(std::exp2(static_cast<double>(step) / steps));
    if (longest == before) continue;
    uint64_t documents = 0;
    for (; bin < counts.size() && Histogram::edge(bin) <= longest; ++bin) documents += counts[bin];
    const std::string lengths = longest == before + 1 ? "" : format_count(before + 1) + " to ";
    const auto value = static_cast<double>(documents);
    if (documents > 0) {
      columns.push_back({place(before), place(longest), value, value,
                         fmt::format("{}{}: {}", lengths, format_count(longest, "token"),
                                     format_count(documents, "document"))});
    }
    before = longest;
  }
  std::vector<ChartTick> ticks;
  for (int power = std::max(low, 0); power <= high; power += (high - low) / kMaxTicks + 1) {
    const auto exponent = static_cast<uint64_t>(power);
    ticks.push_back({place(uint64_t{1} << exponent), short_power_of_two(exponent)});
  }
  return column_chart("Documents by length in tokens", columns, ticks, 1, short_count);
}

Html rank_chart(std::span<const double> seconds) {
  constexpr size_t kMaxColumns = 64;
  constexpr size_t kMaxTicks = 6;
  const size_t ranks = seconds.size();
  const size_t together = divide_up(ranks, kMaxColumns);
  std::vector<ChartColumn> columns;
  for (size_t first = 0; first < ranks; first += together) {
    const size_t end = std::min(first + together, ranks);
    const auto [least, most] = std::ranges::minmax(seconds.subspan(first, end - first));
    columns.push_back({share_of(first, ranks), share_of(end, ranks), most, least,
                       end - first == 1
                           ? fmt::format("rank {}: {}", first, format_duration(most))
                           : fmt::format("ranks {} to {}: {} to {}", first, end - 1,
                                         format_duration(least), format_duration(most))});
  }
  std::vector<ChartTick> ticks;
  for (size_t rank = 0; rank < ranks; rank += std::bit_ceil(divide_up(ranks, kMaxTicks))) {
    ticks.push_back({share_of(2 * rank + 1, 2 * ranks), format_count(rank)});
  }
  return column_chart("Seconds by rank", columns, ticks, 0.01, short_seconds);
}

}  // namespace tokenmill
