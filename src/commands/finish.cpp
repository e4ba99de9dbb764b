#include "commands/console.hpp"
#include "commands/source_totals.hpp"
#include "commands/steps.hpp"
#include "commands/totals.hpp"
#include "core/pages.hpp"
#include "report/summary.hpp"

namespace tokenmill {
namespace {

[[noreturn]] void throw_no_documents(const Tally& tally) {
  std::string reasons;
  for (size_t i = 0; i < kDropReasons.size(); ++i) {
    if (tally.dropped[i] > 0)
      reasons += fmt::format(", {} {}", tally.dropped[i], kDropReasons[i].name);
  }
  const auto count = [&](Drop reason) { return tally.count_of(reason); };
  const bool is_too_short = count(Drop("too_long")) + count(Drop("media_cut")) > 0;
  throw Error(
      "the inputs give no documents ({} read{}); {}, and add --overwrite to run with others",
      format_count(tally.records_read, "record"), reasons,
      is_too_short ? "check --max-length" : "check --format and --field");
}

Index build_index(const Setup& setup, std::span<ShardEntry> shards, Committed& all) {
  if (!uncovered_by(shards, setup.inputs).empty()) {
    throw Error("the shards leave part of the corpus out; run the same command again");
  }
  Index index;
  if (const auto& chat = setup.sampling.chat) index.kind = kChatKinds[*chat->is_preference ? 1 : 0];
  index.vocab_size = setup.tokenizer->vocab_size();
  index.bos_id = setup.sampling.markers.bos;
  index.eos_id = setup.sampling.markers.eos;
  index.job = setup.identity->options_json();
  index.histogram = std::move(all.histogram);
  index.uncut_histogram = std::move(all.uncut.histogram());
  for (const ShardEntry& shard : shards) index.add_shard(shard);
  return index;
}

Report describe_job(const Setup& setup) {
  const auto token = [&](std::optional<TokenId> id) {
    return id ? setup.tokenizer->token(*id) : "";
  };
  Report report;
  report.bos_token = token(setup.sampling.markers.bos);
  report.eos_token = token(setup.sampling.markers.eos);
  report.encoder = setup.tokenizer->describe_encoder(setup.options.encoder);
  report.input_files = setup.inputs.size();
  report.ignored_files = setup.ignored_files;
  report.input_bytes = setup.inputs.file_bytes();
  report.ranks = setup.world.size();
  report.memory_limit_bytes = setup.budget.limit();
  return report;
}

}  // namespace

void finish(const Setup& setup, const Output& output, uint64_t parts_reused, RankStats effort,
            Committed& committed) {
  const World& world = setup.world;
  world.together([&] {
    output.check_lock();
    setup.view->check_unchanged(setup.inputs);
  });
  trim_heap();
  const uint64_t shard_count = world.sum(committed.shards.size());
  world.on_leader([&] { setup.check_room_to_index(shard_count); });
  std::vector<ShardEntry> shards = world.gather(committed.shards);
  world.sum(committed.histogram.all_counts());
  if (setup.sampling.chat) {
    world.sum(committed.uncut.histogram().all_counts());
    committed.uncut.add_longest(world.gather(committed.uncut.longest()));
  }
  const Tally tally = total_of(world, committed.tally);
  std::vector<SourceTotal> sources = totals_by_source(setup, committed.shards);
  const std::vector<RankStats> efforts = world.gather(std::vector{effort});
  const uint64_t peak_memory = world.max(peak_resident_memory());

  world.on_leader([&] {
    const Index index = build_index(setup, shards, committed);
    if (index.documents() == 0) throw_no_documents(tally);
    Report report = describe_job(setup);
    report.tally = tally;
    report.sources = std::move(sources);
    for (const auto& [bytes, seconds] : efforts) {
      report.bytes_converted += bytes;
      report.rank_bytes.push_back(bytes);
      report.rank_seconds.push_back(seconds);
    }
    for (const auto& [tokens, origin] : committed.uncut.longest()) {
      report.longest.push_back(
          {tokens, std::string(setup.inputs.path(origin.input)), origin.offset});
    }
    report.parts_reused = parts_reused;
    report.peak_memory_bytes = std::max(peak_memory, peak_resident_memory());
    report.seconds = setup.seconds();
    write_report(setup.layout, index, report);
    write_index(setup.layout, index);
    print_result(summarize(setup.layout, index, report));
  });
}

}  // namespace tokenmill
