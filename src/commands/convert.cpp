#include "commands/convert.hpp"

#include <fmt/ranges.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/disk_space.hpp"
#include "pipeline/finish.hpp"
#include "pipeline/hub_sources.hpp"
#include "pipeline/resume.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

// A rank that shares such a file starts only when all that comes before its range has been read.
void point_out_shared_file(Console& console, const InputList& inputs, uint64_t ranks) {
  uint64_t largest = 0;
  const auto weight = [&](uint64_t input) {
    return inputs.shape(input).is_sequential ? inputs.shape(input).weight : 0;
  };
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    if (weight(input) > weight(largest)) largest = input;
  }
  const uint64_t share = divide_up(inputs.total_bytes(), ranks);
  if (weight(largest) <= share + share / 2) return;
  console.message(fmt::format(
      "{} can only be read from its start, so each of about {} waits until all before its range "
      "has been read; however many ranks there are, the job takes at least one pass over it",
      inputs.path(largest), format_count(divide_up(weight(largest), share), "rank")));
}

void announce(const Context& context, const Pass& pass, const Plan& plan, bool is_eos_given) {
  const MemoryPlan& memory = pass.memory;
  const Corpus& corpus = pass.corpus;
  const Model& model = pass.model;
  const World& world = context.world;
  Console& console = context.console;
  const uint64_t total = corpus.inputs.total_bytes();
  console.message(fmt::format(
      "{} in {}; {} on {}, with {} of memory each", format_size(corpus.inputs.file_bytes()),
      describe_files(corpus.inputs), format_count(world.size(), "rank"),
      format_count(world.hosts(), "host"), format_size(memory.budget().limit())));
  console.message("encoder: " + model.tokenizer->describe_encoder(model.encoder));
  if (plan.bytes() >= total) point_out_shared_file(console, corpus.inputs, world.size());
  for (const std::string& note : model.tokenizer->notes()) console.message(note);
  const std::optional<ChatOptions>& chat = model.rules.chat;
  if (!is_eos_given && model.rules.markers.eos && !chat) {
    if (const auto doubt = doubt_about_eos(*model.tokenizer, *model.rules.markers.eos))
      console.message(*doubt);
  }
  if (plan.bytes() < total) {
    console.message(
        fmt::format("going on: {}% is already done", scale(100, total - plan.bytes(), total)));
  }
}

DatasetSummary open_finished(Console& console, const Layout& layout) {
  DatasetSummary dataset{layout, read_index_alone(layout), read_report(layout)};
  // The page only shows the index and the report, so a lost page is written again in place.
  if (dataset.report && !path_exists(layout.report_page())) {
    write_file(layout.report_page(), report_html(dataset.index, *dataset.report));
    console.message(layout.report_page().string() + " was missing, and is written again");
  }
  console.message(layout.folder().string() + " is complete; nothing is left to do");
  return dataset;
}

Invocation prepare_convert(OptionValues& values) {
  PassOptions options = read_pass_options(values);
  options.keeps_small_files = true;
  values.require("output");
  const auto run = [options](const Context& context) {
    const std::optional<DatasetSummary> dataset = convert(context, options);
    return dataset ? summarize(dataset->layout, dataset->index, dataset->report) : "";
  };
  return {run, read_ranks(values)};
}

}  // namespace

std::optional<DatasetSummary> convert(const Context& context, const PassOptions& options) {
  const World& world = context.world;
  const Pass pass = prepare_pass(context, options, !options.output.overwrite);
  const JobIdentity identity = agree_on_identity(world, options, pass);
  const Output output(world, options.output);

  Committed committed;
  Remaining remaining = resume(context, pass, identity, output, committed);
  if (pass.model.has_old_ids && world.is_leader()) {
    context.console.message(fmt::format(
        "warning: {} was made without tokenizer settings that change ids (version 0.1 ignored "
        "them), and keeps those ids; for the model's own ids, convert it again with --overwrite",
        options.output.folder.string()));
  }
  std::optional<DatasetSummary> dataset;
  if (remaining.is_complete) {
    world.on_leader([&] { dataset = open_finished(context.console, output.layout()); });
  } else {
    const Work work(pass.corpus.inputs, std::move(remaining.gaps), options.output.part_size,
                    world.size());
    world.on_leader([&] {
      save_hub_commits(output.layout(), pass.hub_commits);
      announce(context, pass, work.plan(), options.model.eos != "auto");
    });
    warn_of_full_disk(context, pass, output, work.plan().bytes());
    try {
      const RankStats stats = convert_parts(context, pass, identity, output, work, committed);
      dataset = finish(context, pass, identity, output, remaining.parts_reused, stats, committed);
    } catch (const SharedError&) {
      world.together([&] { output.check_lease_afresh(); });
      throw;
    }
  }
  if (world.is_leader() && output.folders() > 1) {
    context.console.message(fmt::format(
        "the ranks share no filesystem, so {} is {} folders; copy them into one to get the dataset",
        options.output.folder.string(), output.folders()));
  }
  return dataset;
}

Command convert_command() {
  return {"convert", "INPUT... --tokenizer PATH --output DIR",
          "Tokenize a corpus into HDF5 shards, an index and a length histogram.",
          join_tables({{ranks_option(), config_option()}, pass_option_table()}), prepare_convert};
}

}  // namespace tokenmill
