#include "commands/estimate.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "commands/console.hpp"
#include "commands/document_view.hpp"
#include "commands/estimate/corpus_sample.hpp"
#include "commands/memory_plan.hpp"
#include "core/utf8.hpp"
#include "dataset/shard_writer.hpp"
#include "input/plan.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kEstimateSample = 32 * kMiB;

uint64_t rounded(double value) { return static_cast<uint64_t>(std::llround(value)); }

class Forecast {
 public:
  Forecast(const Setup& setup, uint64_t ranks)
      : setup_(setup),
        ranks_(ranks),
        start_up_(setup.seconds()),
        sample_(sample_corpus(setup, kEstimateSample)),
        whole_(sample_.whole),
        plan_({{0, setup.inputs.total_bytes()}}, setup.options.part_size, ranks) {}

  [[nodiscard]] std::string json() const {
    std::vector<std::string> times;
    for (const uint64_t ranks : rank_counts()) {
      times.push_back(fmt::format(R"("{}":{:.3f})", ranks, seconds_on(ranks)));
    }
    std::vector<std::string> problems;
    problems.reserve(sample_.problems.size());
    for (const std::string& problem : sample_.problems) problems.push_back(json_string(problem));
    return fmt::format(
        R"({{"documents":{},"tokens":{},"output_bytes":{},"input_files":{},"input_bytes":{},)"
        R"("memory_bytes":{},"memory_limit_bytes":{},"seconds_by_ranks":{{{}}},)"
        R"("lengths":{{"p50":{},"p90":{},"p99":{},"max_seen":{}}},"records_dropped":{},)"
        R"("bad_records":{},"bad_records_seen":{},"problems":[{}],"records_sampled":{},)"
        R"("is_complete":{},"files_sampled_at_start":{},"example":{}}})"
        "\n",
        rounded(whole_.documents), rounded(whole_.tokens), output_bytes(), setup_.inputs.size(),
        setup_.inputs.file_bytes(), memory(), setup_.budget.limit(), fmt::join(times, ","),
        percentile(50), percentile(90), percentile(99), longest(), rounded(whole_.dropped_records),
        rounded(whole_.bad_records), sample_.seen.bad_records(), fmt::join(problems, ","),
        sample_.seen.records_read, sample_.is_complete, sample_.files_begun,
        sample_.example_length == 0
            ? "null"
            : '{' + document_json(*setup_.tokenizer, sample_.example) + '}');
  }

  [[nodiscard]] std::string text() const {
    std::string text = fmt::format(
        "{} in {}, from {} {}\n", format_size(setup_.inputs.file_bytes()),
        format_count(setup_.inputs.size(), "file"), sample_.is_complete ? "all" : "a sample of",
        format_count(sample_.seen.records_read, "record"));
    const auto row = [&](std::string_view label, const std::string& value) {
      text += fmt::format("  {:<15}{}\n", label, value);
    };
    row("Documents", about(whole_.documents));
    row("Tokens", about(whole_.tokens));
    row("Lengths", fmt::format("median {}, 90% to {}, 99% to {}, longest seen {}",
                               format_count(percentile(50)), format_count(percentile(90)),
                               format_count(percentile(99)), format_count(longest())));
    row("Disk", "about " + format_size(output_bytes()));
    row("Memory", fmt::format("up to {} a rank (limit {})", format_size(memory()),
                              format_size(setup_.budget.limit())));
    for (const uint64_t ranks : rank_counts()) {
      row(ranks == 1 ? "Time" : "",
          fmt::format("{} on {}{}", format_duration(seconds_on(ranks)), format_count(ranks, "rank"),
                      ranks == 1 ? ", on cores like this one and if the disk keeps up" : ""));
    }
    row("Dropped", about(whole_.dropped_records));
    const uint64_t bad = sample_.seen.bad_records();
    row("Bad records", bad == 0 ? "none seen"
                                : fmt::format("{} seen{}", format_count(bad),
                                              setup_.options.corpus.skip_bad_records
                                                  ? ""
                                                  : "; convert stops at the first, unless it is "
                                                    "given --bad-records skip"));
    for (const std::string& problem : sample_.problems) row("", printable(problem));
    if (sample_.files_begun > 0) {
      row("Note", format_count(sample_.files_begun, "file") +
                      " cannot be entered midway, so only the start of each was sampled");
    }
    if (sample_.example_length == 0) return text;
    const size_t shown = sample_.example.ids.size();
    return text +
           fmt::format("\nExample: {}{}, {}",
                       shown < sample_.example_length ? fmt::format("the first {} of ", shown) : "",
                       format_count(sample_.example_length, "token"),
                       describe_document(*setup_.tokenizer, sample_.example));
  }

 private:
  [[nodiscard]] std::string about(double count) const {
    if (sample_.is_complete || count < 1) return format_count(rounded(count));
    const double step = std::max(1.0, std::pow(10, std::floor(std::log10(count)) - 2));
    return "about " + format_count(rounded(std::round(count / step) * step));
  }

  [[nodiscard]] uint64_t percentile(int percent) const {
    double below = 0;
    for (const auto& [length, count] : whole_.lengths) {
      if ((below += count) * 100 >= whole_.documents * percent) return length;
    }
    return longest();
  }

  [[nodiscard]] uint64_t longest() const {
    return whole_.lengths.empty() ? 0 : whole_.lengths.rbegin()->first;
  }

  // Beside the arrays: each shard's structure, the lists of inputs, the index with its histogram,
  // the reports and the tokenizer's copy.
  [[nodiscard]] uint64_t output_bytes() const {
    constexpr uint64_t kShardStructure = 10 * kKiB;
    constexpr uint64_t kForAnInput = 64;
    constexpr uint64_t kReports = 32 * kKiB;
    uint64_t bytes = rounded(sample_.array_bytes()) + plan_.parts() * kShardStructure + kReports;
    for (const auto& entry : setup_.inputs.entries())
      bytes += kForAnInput + 2 * uint64_t{entry.path_length};
    for (const TokenizerFile& file : setup_.tokenizer->files()) bytes += fs::file_size(file.path);
    const uint64_t histograms = setup_.sampling.chat ? 2 : 1;
    return bytes + histograms * 2 * sizeof(uint64_t) * std::min(longest(), Histogram::kExactUpTo);
  }

  [[nodiscard]] uint64_t memory() const {
    const MemoryBudget& budget = setup_.budget;
    const MemoryShares shares = MemoryShares::of(budget.spare());
    const uint64_t in_shard =
        std::min(shares.shard_documents, rounded(whole_.documents) / plan_.parts());
    const uint64_t used = budget.charged() + shares.cache_for(plan_.bytes() / ranks_) +
                          in_shard * ShardWriter::kMemoryPerDocument + sample_.record_memory;
    return std::min(budget.limit(), std::max(used, peak_resident_memory()));
  }

  [[nodiscard]] std::set<uint64_t> rank_counts() const {
    std::set<uint64_t> counts{1, ranks_};
    for (const uint64_t ranks : {8, 64, 1024}) {
      if (seconds_on(ranks / 8) > 10) counts.insert(ranks);
    }
    return counts;
  }

  // No number of ranks is faster than one pass over the largest file that has no other way in.
  [[nodiscard]] double seconds_on(uint64_t ranks) const {
    uint64_t largest = 0;
    for (const auto& entry : setup_.inputs.entries()) {
      if (entry.shape.is_sequential) largest = std::max(largest, entry.shape.weight);
    }
    const double per_byte =
        sample_.seconds / static_cast<double>(std::max<uint64_t>(sample_.bytes, 1));
    return start_up_ + std::max(per_byte * static_cast<double>(divide_up(plan_.bytes(), ranks)),
                                sample_.seconds_to_pass * static_cast<double>(largest));
  }

  const Setup& setup_;
  uint64_t ranks_;
  double start_up_;
  CorpusSample sample_;
  const Yield& whole_;
  Plan plan_;
};

}  // namespace

void estimate(const World& world, const EstimateOptions& options) {
  const Setup setup(world, options.job);
  world.on_leader([&] {
    const Forecast forecast(setup, std::max(options.ranks, world.size()));
    print_result(options.json ? forecast.json() : forecast.text());
  });
}

}  // namespace tokenmill
