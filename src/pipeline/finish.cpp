#include "pipeline/finish.hpp"

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "input/formats/format.hpp"
#include "pipeline/dropped_list.hpp"
#include "pipeline/source_totals.hpp"
#include "pipeline/totals.hpp"
#include "report/warnings.hpp"

namespace tokenmill {
namespace {

[[noreturn]] void throw_no_documents(const Tally& tally, const InputList& inputs) {
  std::string reasons;
  for (size_t i = 0; i < kDropReasons.size(); ++i) {
    if (tally.dropped[i] > 0)
      reasons += fmt::format(", {} {}", tally.dropped[i], kDropReasons[i].name);
  }
  const auto count = [&](Drop reason) { return tally.count_of(reason); };
  const auto is_archive = [](const auto& entry) {
    return kInputFormats.at(entry.shape.format)->is_archive;
  };
  std::string advice = "check --format and --field";
  if (tally.records_read == 0 && std::ranges::any_of(inputs.entries(), is_archive)) {
    advice = "no member of the archives is read, so check --include and --exclude";
  }
  if (count(Drop("nothing_to_train")) > 0) {
    advice =
        "a conversation needs an answer that is not marked against training and that --max-length "
        "leaves in, and the answers of a pair must differ";
  }
  if (tally.records_not_selected() > 0) advice = advice_on_selection(tally);
  const bool is_too_short = count(Drop("too_long")) + count(Drop("media_cut")) > 0;
  throw Error(
      "the inputs give no documents ({} read{}); {}; to run again with other options, add "
      "--overwrite",
      format_count(tally.records_read, "record"), reasons,
      is_too_short ? "check --max-length" : advice);
}

Index build_index(const InputList& inputs, const Model& model, const JobIdentity& identity,
                  std::span<ShardEntry> shards, Committed& all) {
  if (!uncovered_by(shards, inputs).empty()) {
    throw Error("the shards leave part of the corpus out; run the same command again");
  }
  Index index;
  if (const auto& chat = model.rules.chat) index.kind = kChatKinds[*chat->is_preference ? 1 : 0];
  index.vocab_size = model.tokenizer->vocab_size();
  index.bos_id = model.rules.markers.bos;
  index.eos_id = model.rules.markers.eos;
  index.job = identity.options_json();
  index.field_names = model.rules.selection.kept_fields;
  index.histogram = std::move(all.histogram);
  index.uncut_histogram = std::move(all.uncut.histogram());
  for (const ShardEntry& shard : shards) index.add_shard(shard);
  return index;
}

Report describe_job(const Corpus& corpus, const Model& model) {
  const auto token = [&](std::optional<TokenId> id) {
    return id ? model.tokenizer->token(*id) : "";
  };
  Report report;
  report.bos_token = token(model.rules.markers.bos);
  report.eos_token = token(model.rules.markers.eos);
  report.encoder = model.tokenizer->describe_encoder(model.encoder);
  report.input_files = corpus.inputs.size();
  report.ignored_files = corpus.ignored_files;
  report.ignored_bytes = corpus.ignored_bytes;
  report.input_bytes = corpus.inputs.file_bytes();
  return report;
}

}  // namespace

std::optional<DatasetSummary> finish(const Context& context, const Pass& pass,
                                     const JobIdentity& identity, const Output& output,
                                     uint64_t parts_reused, RankStats stats, Committed& committed) {
  const World& world = context.world;
  const Corpus& corpus = pass.corpus;
  const Model& model = pass.model;
  world.together([&] {
    output.check_lease();
    corpus.view->check_unchanged(corpus.inputs);
  });
  trim_heap();
  const uint64_t shard_count = world.sum(committed.shards.size());
  world.on_leader([&] { pass.memory.check_index_fits(shard_count); });
  std::vector<ShardEntry> shards = world.gather(committed.shards);
  world.sum(committed.histogram.all_counts());
  if (model.rules.chat) {
    world.sum(committed.uncut.histogram().all_counts());
    committed.uncut.add_longest(world.gather(committed.uncut.longest()));
  }
  gather_notes(world, committed.notes);
  const Tally tally = total_of(world, committed.tally);
  std::vector<SourceTotal> sources =
      totals_by_source(world, corpus.inputs, output.layout(), committed.shards);
  const std::vector<RankStats> all_stats = world.gather(std::vector{stats});
  const uint64_t peak_memory = world.max(peak_resident_memory());

  std::optional<DatasetSummary> summary;
  world.on_leader([&] {
    Index index = build_index(corpus.inputs, model, identity, shards, committed);
    if (index.documents() == 0) throw_no_documents(tally, corpus.inputs);
    Report report = describe_job(corpus, model);
    report.ranks = world.size();
    report.memory_limit_bytes = pass.memory.budget().limit();
    report.tally = tally;
    report.unused_fields = committed.notes.unused_fields;
    report.ignored_members = committed.notes.ignored_members;
    report.sources = std::move(sources);
    for (const auto& [bytes, seconds] : all_stats) {
      report.bytes_converted += bytes;
      report.rank_bytes.push_back(bytes);
      report.rank_seconds.push_back(seconds);
    }
    for (const auto& [tokens, origin] : committed.uncut.longest()) {
      report.longest.push_back(
          {tokens, std::string(corpus.inputs.path(origin.input)), origin.offset});
    }
    report.parts_reused = parts_reused;
    report.peak_memory_bytes = std::max(peak_memory, peak_resident_memory());
    report.seconds = context.seconds();
    output.check_lease_afresh();
    write_dropped_list(output.layout(), corpus.inputs, committed.notes);
    write_report(output.layout(), index, report);
    write_index(output.layout(), index);
    for (const std::string& warning : warnings_about(report)) context.console.message(warning);
    summary = {output.layout(), std::move(index), std::move(report)};
  });
  return summary;
}

}  // namespace tokenmill
