#include "steps.hpp"
#include "tokenmill/core/pages.hpp"
#include "tokenmill/job/console.hpp"
#include "tokenmill/report/summary.hpp"
#include "totals.hpp"

namespace tokenmill {
namespace {

[[noreturn]] void throw_no_documents(const Tally& tally) {
  std::string reasons;
  for (size_t i = 0; i < kDropNames.size(); ++i) {
    if (tally.dropped[i] > 0) reasons += fmt::format(", {} {}", tally.dropped[i], kDropNames[i]);
  }
  throw Error(
      "the inputs give no documents ({} read{}); check --format and --field, and add --overwrite "
      "to run with others",
      format_count(tally.records_read, "record"), reasons);
}

Index build_index(const Setup& setup, std::span<ShardEntry> shards, Histogram histogram) {
  if (!uncovered_by(shards, setup.inputs).empty()) {
    throw Error("the shards leave part of the corpus out; run the same command again");
  }
  Index index;
  index.vocab_size = setup.tokenizer->vocab_size();
  index.bos_id = setup.markers.bos;
  index.eos_id = setup.markers.eos;
  index.job = setup.identity->options_json();
  index.histogram = std::move(histogram);
  for (const ShardEntry& shard : shards) index.add_shard(shard);
  return index;
}

Report describe_job(const Setup& setup) {
  const auto token = [&](std::optional<TokenId> id) {
    return id ? setup.tokenizer->token(*id) : "";
  };
  Report report;
  report.bos_token = token(setup.markers.bos);
  report.eos_token = token(setup.markers.eos);
  report.encoder = setup.tokenizer->describe_encoder(setup.options.encoder);
  report.input_files = setup.inputs.size();
  report.ignored_files = setup.ignored_files;
  report.input_bytes = setup.inputs.file_bytes();
  report.ranks = setup.world.size();
  report.memory_limit_bytes = setup.budget.limit();
  return report;
}

}  // namespace

void finish(const Setup& setup, const Output& output, uint64_t parts_reused, Effort effort,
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
  const Tally tally = total_of(world, committed.tally);
  const std::vector<Effort> efforts = world.gather(std::vector{effort});
  const uint64_t peak_memory = world.max(peak_resident_memory());

  world.on_leader([&] {
    const Index index = build_index(setup, shards, std::move(committed.histogram));
    if (index.documents() == 0) throw_no_documents(tally);
    Report report = describe_job(setup);
    report.tally = tally;
    for (const auto& [bytes, seconds] : efforts) {
      report.bytes_converted += bytes;
      report.rank_bytes.push_back(bytes);
      report.rank_seconds.push_back(seconds);
    }
    report.parts_reused = parts_reused;
    report.peak_memory_bytes = std::max(peak_memory, peak_resident_memory());
    report.seconds = setup.seconds();
    write_file(setup.layout.report(), report_json(index, report));
    write_index(setup.layout, index);
    print_result(summarize(setup.layout, index, report));
  });
}

}  // namespace tokenmill
