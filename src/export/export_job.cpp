#include "export/export_job.hpp"

#include <algorithm>

#include "cluster/scatter.hpp"
#include "core/machine.hpp"
#include "export/formats.hpp"
#include "export/packer.hpp"
#include "pipeline/memory_plan.hpp"
#include "pipeline/remote_use.hpp"
#include "storage/remote/settings.hpp"
#include "storage/scratch.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

MemoryBudget export_budget(const World& world, const ExportOptions& options) {
  MemoryBudget budget = starting_budget(world, options.memory_limit);
  std::vector<fs::path> paths = options.folders;
  paths.push_back(options.output);
  charge_for_urls(budget, paths);
  if (options.is_shuffled || options.is_mix()) budget.charge(Scatter::memory_for(0, world.size()));
  // A refusal that comes before the writer has reserved its memory must allow for it.
  const auto expected = options.format->expected_memory;
  budget.advise_spare((expected != nullptr ? expected(options) : 0) +
                      (options.pack ? Packer::memory_for(*options.pack, sizeof(uint32_t)) : 0));
  return budget;
}

// For a struct of counts.
template <class Counts>
void sum_over_ranks(const World& world, std::vector<Counts>& all) {
  static_assert(std::has_unique_object_representations_v<Counts>);
  world.sum(
      {reinterpret_cast<uint64_t*>(all.data()), all.size() * sizeof(Counts) / sizeof(uint64_t)});
}

}  // namespace

ExportJob::ExportJob(const Context& given_context, const ExportOptions& given_options)
    : budget_(export_budget(given_context.world, given_options)),
      context(given_context),
      world(context.world),
      options(given_options),
      sources(world, options, budget_),
      order(context, options, sources, budget_),
      fields(survey_fields(world, sources)),
      token(world.from_leader(random_token())) {
  // A value is joined by its reader, packed to be sent, and joined again after the sort.
  budget_.charge(5 * fields.most_bytes);
}

const std::vector<Amount>& ExportJob::measure(uint64_t pieces) {
  budget_.charge(4 * pieces * sizeof(Amount));
  pieces_.assign(pieces, {});
  shares_.assign(sources.all().size(), {});
  std::vector<uint64_t> slots;
  sources.for_each_length(world, [&](size_t source, uint64_t document, uint64_t tokens) {
    order.find_slots(source, document, slots);
    for (const uint64_t slot : slots) pieces_[order.piece_of(slot, pieces)] += {1, tokens};
    shares_[source].exported += {slots.size(), slots.size() * tokens};
    if (!slots.empty()) longest_ = std::max(longest_, tokens);
    if (!slots.empty() || (order.mixture() && order.side().holds(source, document)))
      shares_[source].available += tokens;
  });
  sum_over_ranks(world, pieces_);
  sum_over_ranks(world, shares_);
  longest_ = world.max(longest_);
  world.together([&] {
    if (total().tokens == 0) throw Error("the mix would have no document; give more --tokens");
  });
  return pieces_;
}

Amount ExportJob::total() const {
  Amount sum;
  for (const SourceShare& share : shares_) sum += share.exported;
  return sum;
}

void ExportJob::count_written(Written own) {
  written_ = {world.sum(own.sequences), world.sum(own.documents_without_eos)};
}

void ExportJob::reserve_memory(uint64_t bytes) {
  budget_.charge(bytes);
  budget_.advise_spare(saturating_sub(budget_.advised_spare(), bytes));
  world.together([&] { budget_.check("exporting"); });
}

// Beside the output is the nearest folder that exists, so a failed export leaves none behind.
fs::path ExportJob::sort_folder() const {
  if (is_url(options.output) || !remote_settings().scratch.empty()) {
    make_folder(scratch_folder());
    return scratch_folder();
  }
  fs::path folder = options.format->suffixes.empty() ? options.output : folder_of(options.output);
  while (!is_folder(folder) && folder != folder_of(folder)) folder = folder_of(folder);
  return folder;
}

void ExportJob::announce_sort(const SortPlan& plan) const {
  Amount own;
  for (size_t i = 0; i < pieces_.size(); ++i) {
    if (plan.owners[i] == world.rank()) own += pieces_[i];
  }
  const uint64_t masks = sources.has_masks() ? 1 : 0;
  const uint64_t values = sources.field_names().size();
  const uint64_t bytes = own.tokens * (sources.id_bytes() + masks) +
                         own.documents * (fields.mean_bytes + values * (1 + sizeof(uint64_t)));
  const uint64_t arrays = own.documents * (1 + masks + (values > 0 ? 1 : 0));
  const uint64_t space = world.sum(space_to_sort(arrays, bytes, plan.memory, world.size()));
  if (space == 0) return;
  tell(
      fmt::format("scratch: sorting takes up to {} in {} until the export ends; --scratch names "
                  "another folder",
                  format_size(space), plan.folder.string()));
  const uint64_t free = free_space(plan.folder).value_or(UINT64_MAX);
  if (space / world.hosts() > free) {
    tell(fmt::format("warning: {} has only {} free; make room, or give --scratch",
                     plan.folder.string(), format_size(free)));
  }
  if (world.is_leader()) warn_if_in_memory(context.console, plan.folder);
}

std::unique_ptr<DocumentStream> ExportJob::gather(std::span<const uint32_t> owners) {
  reserve_memory(0);
  if (order.is_sequential()) return stream_in_sequence(context, sources, order);
  SortPlan plan{owners, MemoryShares::min_shares() + std::min(budget_.spare(), 16 * kGiB), {}};
  world.together([&] { plan.folder = sort_folder(); });
  announce_sort(plan);
  return stream_sorted(context, sources, order, plan);
}

void ExportJob::check_shared(const fs::path& path) const {
  if (path_exists(path)) return;
  throw Error(
      "rank {} does not see the files of rank 0 in {}; export on one host, or to a shared "
      "filesystem",
      world.rank(), options.output.string());
}

void ExportJob::tell(std::string_view message) const {
  if (world.is_leader()) context.console.message(message);
}

}  // namespace tokenmill
