#include "export/order/document_order.hpp"

namespace tokenmill {

DocumentOrder::DocumentOrder(const Context& context, const ExportOptions& options,
                             const ExportSources& sources, MemoryBudget& budget)
    : options_(options),
      sources_(sources),
      side_(context, options, sources, budget),
      shuffle_(sources.documents(), options.shuffle_seed),
      slots_(sources.documents()) {
  uint64_t chosen = 0;
  for (size_t source = 0; source < sources.all().size(); ++source) chosen += side_.count(source);
  context.world.together([&] {
    if (chosen > 0) return;
    throw Error("{} has {}, and none is on that side; give another --validation-share",
                sources.all().size() == 1 ? options.folders[0].string() : "the export",
                format_count(sources.documents(), "document"));
  });
  if (options.is_mix()) {
    mixture_.emplace(context.world, options, sources, side_, budget);
    slots_ = Mixture::kSlots;
  } else if (options.is_shuffled && sources.all().size() == 1 &&
             options.split_rule == SplitRule::position && options.shuffle_seed == options.seed) {
    // The split and the shuffle are the same permutation, so the side is one stretch of it.
    first_place_ = options.side == Side::train ? slots_ - chosen : 0;
    slots_ = chosen;
  }
}

void DocumentOrder::find_slots(size_t source, uint64_t document,
                               std::vector<uint64_t>& slots) const {
  slots.clear();
  if (!side_.holds(source, document)) return;
  if (mixture_) return mixture_->add_slots(source, document, slots);
  slots.push_back(options_.is_shuffled ? shuffle_.place_of(document) - first_place_ : document);
}

uint64_t DocumentOrder::expected_bytes() const {
  uint64_t bytes = 0;
  for (size_t source = 0; source < sources_.all().size(); ++source) {
    const Index& index = sources_[source].index;
    bytes += mixture_
                 ? mixture_->target(source) * sources_.id_bytes()
                 : index.tokens() * sources_.id_bytes() / index.documents() * side_.count(source);
  }
  return bytes;
}

}  // namespace tokenmill
