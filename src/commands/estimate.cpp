#include "commands/estimate.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <string_view>

#include "commands/convert.hpp"
#include "commands/estimate/breakdown.hpp"
#include "commands/estimate/drop_table.hpp"
#include "core/utf8.hpp"
#include "dataset/shard_writer.hpp"
#include "input/plan.hpp"
#include "pipeline/corpus_sample.hpp"
#include "report/document_view.hpp"
#include "report/json.hpp"
#include "report/warnings.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kEstimateSample = 32 * kMiB;

uint64_t rounded(double value) { return static_cast<uint64_t>(std::llround(value)); }

class Forecast {
 public:
  Forecast(const Pass& pass, const OutputOptions& output, uint64_t ranks, double start_up)
      : pass_(pass),
        ranks_(ranks),
        start_up_(start_up),
        sample_(sample_corpus(pass, output.compression, kEstimateSample)),
        whole_(sample_.whole),
        plan_({{0, pass.corpus.inputs.total_bytes()}}, output.part_size, ranks) {}

  [[nodiscard]] nlohmann::ordered_json json() const {
    using Json = nlohmann::ordered_json;
    Json times;
    for (const uint64_t ranks : rank_counts())
      times[std::to_string(ranks)] = std::round(seconds_on(ranks) * 1000) / 1000;
    Json json{{"documents", rounded(whole_.documents)},
              {"tokens", rounded(whole_.tokens)},
              {"output_bytes", output_bytes()},
              {"input_files", pass_.corpus.inputs.size()},
              {"input_bytes", pass_.corpus.inputs.file_bytes()},
              {"memory_bytes", memory()},
              {"memory_limit_bytes", pass_.memory.budget().limit()},
              {"seconds_by_ranks", times},
              {"lengths",
               {{"p50", percentile(50)},
                {"p90", percentile(90)},
                {"p99", percentile(99)},
                {"max_seen", longest()}}},
              {"records_dropped", rounded(whole_.dropped_records)},
              {"drops", drops_json(sample_)},
              {"bad_records", rounded(whole_.bad_records)},
              {"bad_records_seen", sample_.seen.bad_records()},
              {"problems", sample_.problems},
              {"records_sampled", sample_.seen.records_read},
              {"is_complete", sample_.is_complete},
              {"files_sampled_at_start", sample_.files_begun},
              {"example", sample_.example_length == 0
                              ? Json()
                              : document_json(*pass_.model.tokenizer, sample_.example)}};
    add_breakdown(sample_, json);
    return json;
  }

  [[nodiscard]] const Tally& seen() const { return sample_.seen; }

  [[nodiscard]] std::string text() const {
    std::string text =
        fmt::format("{} in {}, from {} {}\n", format_size(pass_.corpus.inputs.file_bytes()),
                    format_count(pass_.corpus.inputs.size(), "file"),
                    sample_.is_complete ? "all" : "a sample of",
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
                              format_size(pass_.memory.budget().limit())));
    for (const uint64_t ranks : rank_counts()) {
      row(ranks == 1 ? "Time" : "",
          fmt::format("{} on {}{}", format_duration(seconds_on(ranks)), format_count(ranks, "rank"),
                      ranks == 1 ? ", on cores like this one and if the disk keeps up" : ""));
    }
    row("Dropped", about(whole_.dropped_records));
    const uint64_t bad = sample_.seen.bad_records();
    row("Bad records", bad == 0 ? "none seen"
                                : fmt::format("{} seen{}", format_count(bad),
                                              pass_.corpus.skip_bad_records
                                                  ? ""
                                                  : "; convert stops at the first, unless it is "
                                                    "given --bad-records skip"));
    for (const std::string& problem : sample_.problems) row("", printable(problem));
    if (sample_.files_begun > 0) {
      row("Note", format_count(sample_.files_begun, "file") +
                      " cannot be entered midway, so only the start of each was sampled");
    }
    text += describe_breakdown(sample_) + describe_drops(sample_);
    if (sample_.example_length == 0) return text;
    const size_t shown = sample_.example.ids.size();
    return text +
           fmt::format("\nExample: {}{}, {}",
                       shown < sample_.example_length ? fmt::format("the first {} of ", shown) : "",
                       format_count(sample_.example_length, "token"),
                       describe_document(*pass_.model.tokenizer, sample_.example));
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
    for (const auto& entry : pass_.corpus.inputs.entries())
      bytes += kForAnInput + 2 * uint64_t{entry.path_length};
    for (const TokenizerFile& file : pass_.model.files_to_copy())
      bytes += file.edited ? file.edited->size() : File::open(file.path).stamp().size;
    const uint64_t histograms = pass_.model.rules.chat ? 2 : 1;
    return bytes + histograms * 2 * sizeof(uint64_t) * std::min(longest(), Histogram::kExactUpTo);
  }

  [[nodiscard]] uint64_t memory() const {
    const MemoryBudget& budget = pass_.memory.budget();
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

  // No number of ranks is faster than one pass over the largest file that must be read from its
  // start.
  [[nodiscard]] double seconds_on(uint64_t ranks) const {
    uint64_t largest = 0;
    for (const auto& entry : pass_.corpus.inputs.entries()) {
      if (entry.shape.is_sequential) largest = std::max(largest, entry.shape.weight);
    }
    const double per_byte =
        sample_.seconds / static_cast<double>(std::max<uint64_t>(sample_.bytes, 1));
    return start_up_ + std::max(per_byte * static_cast<double>(divide_up(plan_.bytes(), ranks)),
                                sample_.seconds_to_pass * static_cast<double>(largest));
  }

  const Pass& pass_;
  uint64_t ranks_;
  double start_up_;
  CorpusSample sample_;
  const Yield& whole_;
  Plan plan_;
};

Invocation prepare_estimate(OptionValues& values) {
  return {[options = EstimateOptions{read_pass_options(values), read_ranks(values),
                                     values.is_on("json")}](const Context& context) {
    return estimate(context, options);
  }};
}

}  // namespace

std::string estimate(const Context& context, const EstimateOptions& options) {
  const Pass pass = prepare_pass(context, options.pass);
  std::string result;
  context.world.on_leader([&] {
    const Forecast forecast(pass, options.pass.output,
                            std::max(options.ranks, context.world.size()), context.seconds());
    if (const auto warning = warning_about_selection(forecast.seen()))
      context.console.message(*warning);
    const DocumentRules& rules = pass.model.rules;
    if (options.pass.model.eos == "auto" && rules.markers.eos && !rules.chat) {
      if (const auto doubt = doubt_about_eos(*pass.model.tokenizer, *rules.markers.eos))
        context.console.message(*doubt);
    }
    result = options.json ? to_json_text(forecast.json()) + '\n' : forecast.text();
  });
  return result;
}

// It takes all of convert's options, so that one command line or config file serves both.
Command estimate_command() {
  OptionTable options = join_tables({{json_option()}, convert_command().options});
  set_help(options, "ranks", "also give the time on N ranks; none are started");
  set_help(options, "output", "is passed over as an input; nothing is written");
  set_help(options, "overwrite", "has no effect");
  return {"estimate", "INPUT... --tokenizer PATH",
          "Say from a sample what convert would give and cost, writing nothing.", options,
          prepare_estimate};
}

}  // namespace tokenmill
