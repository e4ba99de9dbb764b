#include "export/export_job.hpp"

#include <algorithm>
#include <string_view>

#include "core/machine.hpp"
#include "pipeline/memory_plan.hpp"
#include "pipeline/remote_use.hpp"
#include "pipeline/shard_share.hpp"

namespace tokenmill {
namespace {

[[noreturn]] void refuse_loss(const ExportJob& job, std::string_view lost) {
  throw Error(
      "{} has {}, which a {} export would lose; read it with the Python package, or export it "
      "with python -m tokenmill export --to llama-factory",
      job.layout.folder().string(), lost, job.options.format->name);
}

}  // namespace

ExportJob::ExportJob(const World& all_ranks, const ExportOptions& given)
    : world(all_ranks), options(given), layout(given.folder) {
  MemoryBudget budget = starting_budget(world, options.memory_limit);
  charge_for_urls(budget, std::array{options.folder, options.output});
  world.together([&] {
    index = read_index_within(budget, layout, "exporting");
    if (index.kind == "preference") refuse_loss(*this, "pairs and loss masks");
    if (selection.emplace(index.documents(), options.split).documents() == 0) {
      throw Error("{} has {}, and none is on that side; give another --validation-share",
                  layout.folder().string(), format_count(index.documents(), "document"));
    }
  });
  // Only a shuffle gains from large batches.
  constexpr uint64_t kEnoughInOrder = 16 * kMiB;
  memory = MemoryShares::min_shares() +
           std::min(budget.spare(), options.split.is_shuffled ? 16 * kGiB : kEnoughInOrder);
  token = world.from_leader(random_token());
}

void ExportJob::check_shards() const {
  world.together([&] {
    const size_t last = first_shard_of(world, world.rank() + 1, index);
    for (size_t number = first_shard_of(world, world.rank(), index); number < last; ++number) {
      const auto shard = open_checked(layout, index, number);
      if (shard->has("media")) refuse_loss(*this, "media and loss masks");
      if (shard->has("loss_mask") && shard->tally().trained_tokens != shard->entry().tokens) {
        refuse_loss(*this, "loss masks");
      }
    }
  });
}

SlotRange ExportJob::piece(uint64_t number, uint64_t count) const {
  const uint64_t slots = selection.value().slots();
  return {slots * number / count, slots * (number + 1) / count};
}

void ExportJob::check_shared(const fs::path& path) const {
  if (path_exists(path)) return;
  throw Error(
      "rank {} does not see the files of rank 0 in {}; export on one host, or to a shared "
      "filesystem",
      world.rank(), options.output.string());
}

}  // namespace tokenmill
