#include "commands/estimate/breakdown.hpp"

#include <bit>
#include <cmath>

#include "core/utf8.hpp"
#include "report/html.hpp"
#include "report/summary.hpp"

namespace tokenmill {
namespace {

uint64_t whole_number(double value) { return static_cast<uint64_t>(std::llround(value)); }

std::vector<LengthBucket> sampled_buckets(const Yield& yield) {
  std::vector<LengthBucket> buckets;
  if (yield.lengths.empty()) return buckets;
  const uint64_t longest = yield.lengths.rbegin()->first;
  auto next = yield.lengths.begin();
  for (uint64_t low = std::bit_floor(std::max<uint64_t>(next->first, 1)); low <= longest;
       low *= 2) {
    double documents = 0;
    double tokens = 0;
    for (; next != yield.lengths.end() && next->first < 2 * low; ++next) {
      documents += next->second;
      tokens += next->second * static_cast<double>(next->first);
    }
    buckets.push_back({low, std::min(2 * low - 1, longest),
                       whole_number(std::ceil(documents - 1e-6)), whole_number(tokens)});
  }
  return buckets;
}

// A source that the sample has missed is left out.
std::vector<SourceTotal> sampled_sources(const CorpusSample& sample) {
  std::vector<SourceTotal> totals;
  for (const auto& [number, yield] : sample.whole.sources) {
    SourceTotal& total = totals.emplace_back(sample.sources[number]);
    total.tokens = whole_number(yield.tokens);
    total.text = {whole_number(yield.text_bytes), whole_number(yield.text_tokens)};
  }
  return rank_sources(totals);
}

}  // namespace

void add_breakdown(const CorpusSample& sample, nlohmann::ordered_json& json) {
  using Json = nlohmann::ordered_json;
  json["length_buckets"] = buckets_json(sampled_buckets(sample.whole));
  Json& list = json["sources"] = Json::array();
  for (const SourceTotal& source : sampled_sources(sample)) {
    list.push_back({{"name", source.name.empty() ? Json() : Json(source.name)},
                    {"files", source.files},
                    {"tokens", source.tokens}});
    if (source.text.tokens > 0) list.back()["bytes_per_token"] = source.text.bytes_per_token();
  }
}

std::string describe_breakdown(const CorpusSample& sample) {
  constexpr size_t kMaxShown = 10;
  if (sample.whole.lengths.empty()) return "";
  std::string text = '\n' + draw_histogram(sampled_buckets(sample.whole));
  constexpr std::string_view kRow = "  {:>21} {:>13}  {}\n";
  text += '\n' + fmt::format(kRow, "Bytes for each token", "Of tokens", "Source");
  const std::vector<SourceTotal> sources = sampled_sources(sample);
  for (const SourceTotal& source : std::span(sources).first(std::min(sources.size(), kMaxShown))) {
    text += fmt::format(
        kRow, source.text.tokens > 0 ? fmt::format("{:.2f}", source.text.bytes_per_token()) : "-",
        fmt::format("{:.1f}%", 100 * share_of(source.tokens, whole_number(sample.whole.tokens))),
        source.name.empty() ? "all others" : printable(source.name));
  }
  if (sources.size() > kMaxShown)
    text += fmt::format(kRow, "", "",
                        fmt::format("and {} more, in --json", sources.size() - kMaxShown));
  return text;
}

}  // namespace tokenmill
