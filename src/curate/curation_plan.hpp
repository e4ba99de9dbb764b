// What `curate` settles before it writes anything. All ranks call those that take the world or the
// context.

#pragma once

#include <string>
#include <vector>

#include "curate/benchmarks/decontaminate.hpp"
#include "curate/select/value_lists.hpp"
#include "report/report.hpp"

namespace tokenmill {

/// The source's report, with an empty Curation, on every rank.
Report starting_report(const World& world, const Sources& sources, const CurateOptions& options);

void require_spare(const World& world, const MemoryBudget& budget, uint64_t needed);

/// Charges for what all steps hold. Returns the spare memory that they need, and requires it.
uint64_t reserve_memory(const World& world, const CurateOptions& options, const Sources& sources,
                        MemoryBudget& budget);

/// Throws for options that do not suit the dataset, and warns of those that do less than they say.
void check_options(const Context& context, const CurateOptions& options, const Sources& sources,
                   const Benchmarks& benchmarks, const Report& report, const MemoryBudget& budget);

/// The job's line of job.jsonl: the source's options, and all that decides what is removed.
std::string curation_identity(const CurateOptions& options, const Sources& sources,
                              const Benchmarks& benchmarks, std::span<const ValueList> lists);

/// The leader's totals, on every rank.
std::vector<BenchmarkTotal> share_totals(const World& world,
                                         const std::vector<BenchmarkTotal>& totals);

std::vector<std::string> warnings_about_removals(const Report& report);

}  // namespace tokenmill
