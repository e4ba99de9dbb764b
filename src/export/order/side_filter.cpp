#include "export/order/side_filter.hpp"

#include <cmath>

#include "dataset/split_keys.hpp"
#include "pipeline/step_progress.hpp"

namespace tokenmill {

SideFilter::SideFilter(const Context& context, const ExportOptions& options,
                       const ExportSources& sources, MemoryBudget& budget)
    : options_(options), sources_(sources) {
  if (options.side && options.split_rule == SplitRule::content) {
    budget.charge(sources.documents() / 8);
    context.world.together([&] { budget.check("a split by content"); });
    hash_documents(context);
    return;
  }
  for (const ExportSource& source : sources.all()) {
    const uint64_t all = source.index.documents();
    const auto held_out =
        static_cast<uint64_t>(std::ceil(options.validation_share * static_cast<double>(all)));
    orders_.emplace_back(all, options.seed);
    held_out_.push_back(held_out);
    const uint64_t on_side = options.side == Side::validation ? held_out : all - held_out;
    counts_.push_back(options.side ? on_side : all);
  }
}

void SideFilter::hash_documents(const Context& context) {
  const uint64_t salt = scramble_seed(options_.seed);
  const auto threshold = static_cast<uint64_t>(std::ldexp(options_.validation_share, 64));
  bits_.resize(divide_up(sources_.documents(), 64));
  counts_.resize(sources_.all().size());
  StepProgress progress(context, sources_.own_bytes());
  context.world.together([&] {
    for (const ExportShard& shard : sources_.own_shards()) {
      const auto reader = sources_.open(shard, Fetch::whole);
      if (!has_split_keys(*reader)) {
        throw Error(
            "{} has pieces of --overlong split from a version that stored no split keys, so they "
            "would not stay on one side; convert it again into a new folder, or split by position",
            sources_[shard.source].layout.folder().string());
      }
      uint64_t document = shard.first_document;
      walk_split_keys(*reader, [&](uint64_t key) {
        if ((mix_bits(key + salt) < threshold) == (options_.side == Side::validation)) {
          bits_[document / 64] |= uint64_t{1} << document % 64;
          ++counts_[shard.source];
        }
        ++document;
      });
      progress.add(shard.bytes);
    }
  });
  context.world.sum(counts_);
  // No bit is set by two ranks, so the sum is the union. MPI copies what it sums.
  constexpr size_t kSlice = 64 * kKiB;
  for (size_t at = 0; at < bits_.size(); at += kSlice)
    context.world.sum(std::span(bits_).subspan(at, std::min(kSlice, bits_.size() - at)));
}

bool SideFilter::holds(size_t source, uint64_t document) const {
  if (!options_.side) return true;
  if (options_.split_rule == SplitRule::content)
    return (bits_[document / 64] >> document % 64 & 1U) != 0;
  const uint64_t place = orders_[source].place_of(document - sources_[source].first_document);
  return (place < held_out_[source]) == (options_.side == Side::validation);
}

}  // namespace tokenmill
