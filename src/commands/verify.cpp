#include "commands/verify.hpp"

#include <algorithm>
#include <functional>
#include <string_view>
#include <vector>

#include "checkpoint/committed.hpp"
#include "checkpoint/job_options.hpp"
#include "checkpoint/output_folder.hpp"
#include "commands/verify/input_check.hpp"
#include "core/utf8.hpp"
#include "dataset/media_copies.hpp"
#include "pipeline/memory_plan.hpp"
#include "pipeline/pass_options.hpp"
#include "pipeline/remote_use.hpp"
#include "pipeline/saved_options.hpp"
#include "pipeline/shard_share.hpp"
#include "pipeline/totals.hpp"
#include "report/report.hpp"

namespace tokenmill {
namespace {

/// What is wrong, so that one run names every shard that must be fetched again.
class Findings {
 public:
  void attempt(const std::function<void()>& check) {
    try {
      check();
    } catch (const NewerFormat&) {
      throw;
    } catch (const Error& error) {
      if (++count_ > kMaxNamed) return;
      const std::string line = printable(error.what()) + '\n';
      lines_.insert(lines_.end(), line.begin(), line.end());
    }
  }

  // All ranks call it.
  void throw_if_any(const Context& context, const Layout& layout) const {
    const World& world = context.world;
    const uint64_t count = world.sum(count_);
    if (count == 0) return;
    const std::vector<char> all = world.gather(lines_);
    world.on_leader([&] {
      std::string_view rest(all.data(), all.size());
      if (count == 1) throw Error("{}", trimmed(rest));
      for (uint64_t named = 0; named < kMaxNamed && !rest.empty(); ++named) {
        context.console.message(rest.substr(0, rest.find('\n')));
        rest.remove_prefix(rest.find('\n') + 1);
      }
      throw Error("{} has {}{}", layout.folder().string(), format_count(count, "fault"),
                  count > kMaxNamed ? ", of which the first are named above" : "");
    });
  }

 private:
  static constexpr uint64_t kMaxNamed = 20;
  uint64_t count_ = 0;
  std::vector<char> lines_;
};

void verify_shard(const Layout& layout, const Index& index, size_t number, Committed& found,
                  RemovalCounts& removed) {
  const auto shard = open_checked(layout, index, number);
  check_rejected_list(layout.rejected(index.shard_begin(number)), shard->tally());
  check_media_copies(layout, *shard);
  if (is_curated(index.job)) {
    const RemovalCounts own = RemovalCounts::of(*shard);
    check_list(layout.removed(index.shard_begin(number)), own.total(), "removed document");
    removed += own;
  }
  shard->add_lengths_to(found.histogram);
  found.uncut.add(*shard);
  found.tally += shard->tally();
}

void verify_folder(const Layout& layout, const Index& index, Findings& findings) {
  findings.attempt([&] {
    const std::vector<TokenizerFile> files = tokenizer_files_in(layout);
    if (model_hash_of(files) != read_saved_tokenizing(index.job).model_hash) {
      throw_fault(files.front().path, "is not the tokenizer that was used");
    }
  });
  if (!path_exists(layout.shards())) return;
  for_each_name(layout.shards(), [&](const fs::path& name) {
    const auto& names = index.shard_names;
    findings.attempt([&] {
      if (name.extension() != ".h5") return;
      if (std::binary_search(names.begin(), names.end(), "shards/" + name.string())) return;
      throw Error("{} is not in the index, and some readers would take it for a shard; remove it",
                  (layout.shards() / name).string());
    });
  });
}

void verify_totals(const Layout& layout, const Index& index, Committed& found,
                   const RemovalCounts& removed) {
  if (!std::ranges::equal(found.histogram.counts(), index.histogram.counts()) ||
      !std::ranges::equal(found.uncut.histogram().counts(), index.uncut_histogram.counts())) {
    throw_fault(layout.index(), "has a histogram that is not that of the shards");
  }
  const std::optional<Report> report = read_report(layout);
  if (report && is_curated(index.job) && report->curation.value_or(Curation()).removed != removed) {
    throw_fault(layout.report(), "counts other removals than the shards do");
  }
  if (report && report->tally != found.tally) {
    throw_fault(layout.report(), "counts other records than the shards do");
  }
}

}  // namespace

std::string verify(const Context& context, const VerifyOptions& options) {
  const World& world = context.world;
  const Layout layout(options.folder);
  MemoryBudget budget = starting_budget(world, options.memory_limit);
  charge_for_urls(budget, {&options.folder, 1});
  Index index;
  world.together([&] { index = read_index_within(budget, layout, "verifying"); });
  const size_t first = first_shard_of(world, world.rank(), index);
  const size_t last = first_shard_of(world, world.rank() + 1, index);

  Findings findings;
  Committed found;
  RemovalCounts removed;
  world.together([&] {
    for (size_t shard = first; shard < last; ++shard) {
      findings.attempt([&] { verify_shard(layout, index, shard, found, removed); });
    }
    if (world.is_leader()) verify_folder(layout, index, findings);
  });
  findings.throw_if_any(context, layout);
  world.sum(found.histogram.all_counts());
  world.sum(found.uncut.histogram().all_counts());
  found.tally = total_of(world, found.tally);
  world.sum(removed.by_reason);
  world.on_leader([&] { verify_totals(layout, index, found, removed); });

  std::string result = fmt::format(
      "{} is sound: {}, {} and {}, digest {}\n", printable(layout.folder().string()),
      format_count(index.shard_names.size(), "shard"), format_count(index.documents(), "document"),
      format_count(index.tokens(), "token"), format_hash(index.digest.value()));
  if (options.against_input) {
    InputCheck::Counts counts;
    world.together([&] {
      InputCheck check(layout, index, options.sample, budget);
      for (size_t shard = first; shard < last; ++shard) check.check_shard(shard);
      counts = check.counts();
    });
    const uint64_t tuned = world.sum(counts.tuned);
    result += format_count(world.sum(counts.checked), "document") +
              " encoded again from the input gave the same ids" +
              (tuned == 0 ? "\n"
                          : fmt::format(" ({} on the tuned path, for lack of memory)\n",
                                        format_count(tuned)));
  }
  return result;
}

Command verify_command() {
  return {"verify",
          "DIR",
          "Read all of a dataset, and name whatever is wrong.",
          {{.name = "against-input",
            .type = ValueType::flag,
            .help = "also encode a sample again from its origins, by the plain path",
            .effect = Effect::none},
           {.name = "sample",
            .type = ValueType::count,
            .placeholder = "N",
            .help = "the documents in that sample (default: 8 to 2,000, by their length)",
            .effect = Effect::none},
           ranks_option(),
           memory_limit_option()},
          [](OptionValues& values) {
            VerifyOptions options{only_folder("verify", values),
                                  read_memory_limit(values),
                                  values.is_on("against-input") || values.is_given("sample"),
                                  {}};
            if (const OptionValue* sample = values.find("sample"))
              options.sample = sample->count(1, UINT32_MAX);
            return Invocation{
                [options](const Context& context) { return verify(context, options); },
                read_ranks(values)};
          }};
}

}  // namespace tokenmill
