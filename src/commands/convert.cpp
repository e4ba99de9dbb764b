#include "commands/convert.hpp"

#include <fmt/ranges.h>

#include "commands/console.hpp"
#include "commands/steps.hpp"
#include "report/summary.hpp"

namespace tokenmill {
namespace {

std::string describe_files(const InputList& inputs) {
  constexpr std::array kNouns{"plain text file", "JSON Lines file", "JSON file",
                              "CSV file",        "TSV file",        "Parquet file"};
  std::array<uint64_t, kNouns.size()> counts{};
  for (const auto& entry : inputs.entries()) ++counts[static_cast<size_t>(entry.shape.format)];
  std::vector<std::string> kinds;
  for (const size_t format : {1, 2, 3, 4, 5, 0}) {
    if (counts[format] > 0) kinds.push_back(format_count(counts[format], kNouns[format]));
  }
  return fmt::format("{}", fmt::join(kinds, " and "));
}

// Each rank that shares such a file reads all that comes before its own range.
void point_out_shared_file(const InputList& inputs, uint64_t ranks) {
  uint64_t largest = 0;
  const auto weight = [&](uint64_t input) {
    return inputs.shape(input).is_sequential ? inputs.shape(input).weight : 0;
  };
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    if (weight(input) > weight(largest)) largest = input;
  }
  const uint64_t share = divide_up(inputs.total_bytes(), ranks);
  if (weight(largest) <= share + share / 2) return;
  print_message(fmt::format(
      "{} can only be read from its start, so about {} each go through it and encode their own "
      "ranges; however many ranks there are, the job takes as long as one pass over it",
      inputs.path(largest), format_count(divide_up(weight(largest), share), "rank")));
}

void announce(const Setup& setup, const Plan& plan) {
  const World& world = setup.world;
  const uint64_t total = setup.inputs.total_bytes();
  print_message(fmt::format("{} in {}; {} on {}, with {} of memory each",
                            format_size(setup.inputs.file_bytes()), describe_files(setup.inputs),
                            format_count(world.size(), "rank"), format_count(world.hosts(), "host"),
                            format_size(setup.budget.limit())));
  print_message("encoder: " + setup.tokenizer->describe_encoder(setup.options.encoder));
  if (plan.bytes() >= total) point_out_shared_file(setup.inputs, world.size());
  for (const std::string& note : setup.tokenizer->notes()) print_message(note);
  const auto& [markers, limit, chat, media_folder] = setup.sampling;
  if (setup.options.eos == "auto" && markers.eos && !chat) {
    if (const auto doubt = doubt_about_eos(*setup.tokenizer, *markers.eos)) print_message(*doubt);
  }
  if (chat && *chat->is_preference && chat->train_on_prompt) {
    print_message(
        "--train-on-prompt does nothing to pairs; for their chosen side alone, give --kind chat");
  }
  if (plan.bytes() < total) {
    print_message(fmt::format("going on: {} is already done", format_size(total - plan.bytes())));
  }
}

void show_finished(const Layout& layout) {
  const Index index = read_index_alone(layout);
  const std::optional<Report> report = read_report(layout);
  // The page only shows the other two, so a lost one is made without unfinishing the dataset.
  if (report && !fs::exists(layout.report_page())) {
    write_file(layout.report_page(), report_html(index, *report));
    print_message(layout.report_page().string() + " was missing, and is written again");
  }
  print_message(layout.folder().string() + " is complete; nothing is left to do");
  print_result(summarize(layout, index, report));
}

}  // namespace

void convert(const World& world, const ConvertOptions& options) {
  const Setup setup(world, options);
  const Output output(world, setup.layout);

  Committed committed;
  Remaining remaining = resume(setup, output, committed);
  if (remaining.nothing) {
    world.on_leader([&] { show_finished(setup.layout); });
  } else {
    const Work work(setup.inputs, std::move(remaining.gaps), options.part_size, world.size());
    world.on_leader([&] { announce(setup, work.plan()); });
    warn_of_full_disk(setup, output, work.plan().bytes());
    try {
      const RankStats effort = convert_parts(setup, output, work, committed);
      finish(setup, output, remaining.parts_reused, effort, committed);
    } catch (const SharedError&) {
      world.together([&] { output.check_lock_afresh(); });
      throw;
    }
  }

  if (world.is_leader() && output.folders() > 1) {
    print_message(fmt::format(
        "the ranks share no filesystem, so {} is {} folders; copy them into one to get the dataset",
        options.output.string(), output.folders()));
  }
}

}  // namespace tokenmill
