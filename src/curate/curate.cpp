#include "curate/curate.hpp"

#include <string>
#include <utility>
#include <vector>

#include "curate/benchmarks/decontaminate.hpp"
#include "curate/curated_output.hpp"
#include "curate/curation_plan.hpp"
#include "curate/dedup/clusters.hpp"
#include "curate/dedup/rounds.hpp"
#include "curate/select/unit_rules.hpp"
#include "pipeline/memory_plan.hpp"
#include "pipeline/remote_use.hpp"

namespace tokenmill {
namespace {

// Deduplication follows the steps that judge content, so that no duplicate is removed in favour of
// a document that goes for that.
std::optional<DatasetSummary> run_steps(const CurationJob& job, Benchmarks& benchmarks,
                                        std::span<const ValueList> lists, Report report,
                                        CuratedOutput& output) {
  const World& world = job.context.world;
  Curation& curation = report.curation.value();
  if (!job.options.benchmarks.empty()) {
    decontaminate(job, benchmarks);
    curation.benchmarks = share_totals(world, benchmarks.totals);
    trim_heap();
  }
  if (!job.options.conditions.empty()) remove_by_conditions(job);
  for (size_t i = 0; i < lists.size(); ++i)
    curation.lists.push_back(remove_listed(job, i, lists[i]));
  if (job.options.dedup) {
    announce_step(job.context, "hashing the documents");
    SketchStore sketches(job);
    trim_heap();
    const DedupMemory memory = DedupMemory::of(job.budget.spare(), world.size());
    remove_duplicates(job, sketches, memory);
    curation.largest_clusters = resolve_clusters(job, memory);
  }
  remove_by_length(job);
  announce_step(job.context, "writing the result");
  return output.write(job, std::move(report));
}

}  // namespace

std::optional<DatasetSummary> curate(const Context& context, const CurateOptions& options) {
  const World& world = context.world;
  MemoryBudget budget = starting_budget(world, options.memory_limit);
  std::vector<fs::path> paths{options.source, options.output.folder};
  paths.insert(paths.end(), options.against.begin(), options.against.end());
  paths.insert(paths.end(), options.benchmarks.begin(), options.benchmarks.end());
  for (const ListOption& list : options.lists) paths.emplace_back(list.file);
  charge_for_urls(budget, paths);

  Sources sources(world, options, budget);
  Report report = starting_report(world, sources, options);
  const uint64_t needed = reserve_memory(world, options, sources, budget);
  Benchmarks benchmarks = survey_benchmarks(context, options, sources, budget);
  require_spare(world, budget, needed);
  check_options(context, options, sources, benchmarks, report, budget);
  const std::vector<ValueList> lists = survey_lists(world, options);

  CuratedOutput output(context, options, sources,
                       curation_identity(options, sources, benchmarks, lists));

  std::optional<DatasetSummary> dataset;
  if (output.is_complete()) {
    dataset = output.summary();
    if (dataset)
      context.console.message(options.output.folder.string() +
                              " is complete; nothing is left to do");
  } else {
    try {
      output.warn_of_full_disk();
      const fs::path work_folder = output.make_work_folder();
      std::optional<Verdicts> verdicts;
      world.together([&] { verdicts.emplace(work_folder, sources.own_units()); });
      dataset = run_steps({context, options, budget, sources, work_folder, *verdicts}, benchmarks,
                          lists, std::move(report), output);
    } catch (const SharedError&) {
      world.together([&] { output.output().check_lease_afresh(); });
      throw;
    }
  }
  // A dry run leaves its checkpoints for the run that follows.
  if (!options.is_dry_run) output.remove_work_folder();
  if (!dataset) return dataset;
  for (const std::string& warning : warnings_about_removals(*dataset->report))
    context.console.message(warning);
  if (const uint64_t folders = output.output().folders(); folders > 1) {
    context.console.message(fmt::format(
        "the ranks share no filesystem, so {} is {} folders; copy them into one to get the result",
        options.output.folder.string(), folders));
  }
  return dataset;
}

}  // namespace tokenmill
