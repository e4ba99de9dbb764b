#include "tokenmill/job/convert.hpp"

#include "steps.hpp"
#include "tokenmill/job/console.hpp"
#include "tokenmill/job/inspect.hpp"

namespace tokenmill {
namespace {

std::string describe_files(const Setup& setup) {
  const std::string jsonl = format_count(setup.jsonl_files, "JSON Lines file");
  std::string text = format_count(setup.inputs.size() - setup.jsonl_files, "plain text file");
  if (setup.jsonl_files == 0) return text;
  return setup.jsonl_files == setup.inputs.size() ? jsonl : jsonl + " and " + text;
}

void announce(const Setup& setup, const Plan& plan) {
  const World& world = setup.world;
  const uint64_t total = setup.inputs.total_bytes();
  print_message(fmt::format("{} in {}; {} on {}, with {} of memory each", format_size(total),
                            describe_files(setup), format_count(world.size(), "rank"),
                            format_count(world.hosts(), "host"),
                            format_size(setup.budget.limit())));
  print_message("encoder: " + setup.tokenizer->describe_encoder(setup.options.encoder));
  for (const std::string& note : setup.tokenizer->notes()) print_message(note);
  if (setup.options.eos == "auto" && setup.markers.eos) {
    if (const auto doubt = doubt_about_eos(*setup.tokenizer, *setup.markers.eos))
      print_message(*doubt);
  }
  if (plan.bytes() < total) {
    print_message(fmt::format("going on: {} is already done", format_size(total - plan.bytes())));
  }
}

}  // namespace

void convert(const World& world, const ConvertOptions& options) {
  const Setup setup(world, options);
  Committed committed;
  Remaining remaining = resume(setup, committed);
  if (remaining.nothing) {
    return world.on_leader([&] {
      print_message(options.output.string() + " is complete; nothing is left to do");
      inspect({options.output});
    });
  }
  const Plan plan(std::move(remaining.ranges), options.part_size, world.size());
  world.on_leader([&] { announce(setup, plan); });
  convert_parts(setup, plan, committed);
  finish(setup, plan, remaining.parts_reused, committed);
}

}  // namespace tokenmill
