#include "export/order/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tokenmill {
namespace {

// The streams of a source's sample, and of its order in each epoch.
constexpr uint64_t kFirstSampleStream = uint64_t{1} << 63U;
constexpr uint64_t kFirstOrderStream = uint64_t{1} << 62U;

constexpr uint64_t kMaxEpochs = 10'000;
constexpr uint64_t kSearchBins = 2048;

// Finds the place in a source's sample order at which its tokens add up to a wanted number. Each
// pass counts the tokens in bins of places, and goes on inside one bin.
struct PlaceSearch {
  uint64_t first = 0;
  uint64_t bin_width = 1;
  /// The tokens that are wanted from `first` on.
  uint64_t wanted = 0;
  bool is_done = false;

  void narrow(std::span<const uint64_t> bins) {
    size_t bin = 0;
    for (; bin + 1 < bins.size() && bins[bin] <= wanted; ++bin) wanted -= bins[bin];
    first += bin * bin_width;
    is_done = bin_width == 1;
    if (is_done && 2 * wanted >= bins[bin]) ++first;  // Nearer with that document than without.
    bin_width = divide_up(bin_width, kSearchBins);
  }
};

}  // namespace

Mixture::Mixture(const World& world, const ExportOptions& options, const ExportSources& sources,
                 const SideFilter& side, MemoryBudget& budget)
    : options_(options), sources_(sources) {
  std::vector<PlaceSearch> searches;
  for (const ExportSource& source : sources.all()) {
    const uint64_t documents = source.index.documents();
    draws_.push_back({Permutation(documents, options.seed, kFirstSampleStream + draws_.size())});
    searches.push_back({.bin_width = divide_up(documents, kSearchBins)});
  }
  budget.charge(3 * draws_.size() * kSearchBins * sizeof(uint64_t));
  world.together([&] { budget.check("this mix"); });

  std::vector<uint64_t> bins;
  const auto bins_of = [&](size_t source) {
    return std::span(bins).subspan(source * kSearchBins, kSearchBins);
  };
  for (bool is_first = true; !std::ranges::all_of(searches, &PlaceSearch::is_done);
       is_first = false) {
    bins.assign(draws_.size() * kSearchBins, 0);
    sources.for_each_length(world, [&](size_t source, uint64_t document, uint64_t tokens) {
      const PlaceSearch& search = searches[source];
      if (search.is_done || !side.holds(source, document)) return;
      const uint64_t place =
          draws_[source].sample.place_of(document - sources[source].first_document);
      const uint64_t bin = (place - search.first) / search.bin_width;
      if (place >= search.first && bin < kSearchBins) bins_of(source)[bin] += tokens;
    });
    world.sum(bins);
    world.together([&] {
      if (!is_first) return;
      std::vector<uint64_t> available(draws_.size());
      for (size_t i = 0; i < draws_.size(); ++i)
        available[i] = std::reduce(bins_of(i).begin(), bins_of(i).end());
      const std::vector<uint64_t> rests = set_targets(available);
      for (size_t i = 0; i < draws_.size(); ++i) searches[i].wanted = rests[i];
    });
    for (size_t i = 0; i < draws_.size(); ++i) {
      if (!searches[i].is_done) searches[i].narrow(bins_of(i));
    }
  }
  for (size_t i = 0; i < draws_.size(); ++i) draws_[i].sampled = searches[i].first;
}

// Returns the tokens that each partial epoch should have.
std::vector<uint64_t> Mixture::set_targets(const std::vector<uint64_t>& available) {
  std::vector<double> weights = options_.weights;
  if (weights.empty()) weights.assign(available.begin(), available.end());
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  const auto size = static_cast<double>(
      options_.tokens.value_or(std::reduce(available.begin(), available.end())));
  std::vector<uint64_t> rests(draws_.size());
  for (size_t i = 0; i < draws_.size(); ++i) {
    Draw& draw = draws_[i];
    const std::string folder = sources_[i].layout.folder();
    if (weights[i] == 0) continue;
    if (available[i] == 0) {
      throw Error("{} has no document on that side; give another --validation-share, or weight 0",
                  folder);
    }
    draw.target = static_cast<uint64_t>(std::floor(size * (weights[i] / sum) + 0.5));
    draw.epochs = draw.target / available[i];
    rests[i] = draw.target % available[i];
    if (draw.epochs < kMaxEpochs) continue;
    throw Error("the mix would repeat {} {} times; lower --tokens, or that dataset's weight",
                folder, format_count(draw.epochs));
  }
  return rests;
}

// A source's epochs divide the slots in proportion to their places, and an epoch's documents are
// spaced evenly in its slots.
void Mixture::add_slots(size_t source, uint64_t document, std::vector<uint64_t>& slots) const {
  const Draw& draw = draws_[source];
  if (draw.target == 0) return;
  const uint64_t documents = sources_[source].index.documents();
  const uint64_t number = document - sources_[source].first_document;
  const uint64_t places = draw.epochs * documents + draw.sampled;
  const uint64_t copies = draw.epochs + (draw.sample.place_of(number) < draw.sampled ? 1 : 0);
  for (uint64_t epoch = 0, start = 0; epoch < copies; ++epoch) {
    const uint64_t end = scale(kSlots, std::min((epoch + 1) * documents, places), places);
    const uint64_t stream = kFirstOrderStream + (source << 32U) + epoch;
    const uint64_t place =
        options_.is_shuffled
            ? Permutation(documents, options_.shuffle_seed, stream).place_of(number)
            : number;
    slots.push_back(start + scale(end - start, 2 * place + 1, 2 * documents));
    start = end;
  }
}

}  // namespace tokenmill
