#include "curate/dedup/rounds.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "curate/dedup/batches.hpp"
#include "curate/dedup/leader_table.hpp"
#include "curate/dedup/unit_lookup.hpp"

namespace tokenmill {
namespace {

struct Round {
  /// The key is these bits of this column. A unit whose column is zero has no key.
  size_t key_column = 0;
  uint64_t key_mask = UINT64_MAX;
  /// A unit matches its leader if so many bytes of this section are equal.
  SketchSection compared;
  size_t min_equal = 0;
};

// 14 bands of 8 rows find few pairs below a similarity of 0.65, and 28 bands of 4 rows do.
std::vector<Round> plan_rounds(const SketchColumns& columns, double threshold) {
  std::vector<Round> rounds{{0, UINT64_MAX, {1}, sizeof(uint64_t)}};
  const auto min_equal = static_cast<size_t>(std::ceil(threshold * kSketchRows - 1e-9));
  std::vector<uint64_t> masks{UINT64_MAX};
  if (threshold < 0.65) masks = {UINT32_MAX, ~uint64_t{UINT32_MAX}};
  for (size_t band = 0; band < columns.bands; ++band) {
    for (const uint64_t mask : masks) {
      rounds.push_back({SketchColumns::kFirstBand + band, mask, columns.whole_sketch(), min_equal});
    }
  }
  return rounds;
}

/// The share of a round's keys that the tables hold at one time.
struct KeyRange {
  [[nodiscard]] bool has(uint64_t key) const {
    return ((key * 0x9E3779B97F4A7C15 >> 32U) * count >> 32U) == number;
  }

  uint64_t number = 0;
  uint64_t count = 1;
};

class Deduplicator {
 public:
  Deduplicator(const CurationJob& job, SketchStore& store, const DedupMemory& memory)
      : job_(job),
        world_(job.context.world),
        store_(store),
        batch_(memory.batch),
        entry_words_(2 + store.columns().priorities),
        live_(job.sources.units()),
        max_slots_(std::min(slots_for(divide_up(live_, world_.size())),
                            memory.table / entry_words_ / sizeof(uint64_t))),
        table_(entry_words_, max_slots_),
        exchange_(world_, memory.step_words()),
        lookup_(job.sources, exchange_),
        entries_((batch_ + 1) * entry_words_) {}

  // Repeating a pass changes nothing, so after an overflow the round starts again with more passes.
  void run(const Round& round) {
    const uint64_t keys_per_rank = divide_up(live_, world_.size());
    KeyRange range{0, divide_up(keys_per_rank, max_slots_ - max_slots_ / 5)};
    while (range.number < range.count) {
      table_.reset(std::min(max_slots_, slots_for(keys_per_rank / range.count)));
      for_each_key_batch(job_.sources.own(), round, range, [&] { send_entries(); });
      if (world_.max(table_.has_overflow() ? 1 : 0) > 0) {
        range = {0, 2 * range.count};
        continue;
      }
      if (world_.max(table_.has_collision() ? 1 : 0) > 0) {
        for_each_key_batch(job_.sources.own_curated(), round, range,
                           [&] { verify_followers(round); });
      }
      ++range.number;
    }
    live_ -= world_.sum(std::exchange(removed_, 0));
  }

 private:
  static uint64_t slots_for(uint64_t keys) { return 3 * keys + 1024; }

  // Every entry is written, and kept only if it is in the range: a branch would be mispredicted.
  void add_entries(const Tile& tile, const Round& round, KeyRange range) {
    const size_t count = tile.fates.size();
    const size_t words = entry_words_;
    const size_t priorities = words - 2;
    columns_.resize((1 + priorities) * count);
    for (size_t i = 0; i <= priorities; ++i) {
      const size_t column = i == 0 ? round.key_column : store_.columns().first_priority() + i - 1;
      store_.read(tile.shard, {column}, tile.first, std::span(columns_).subspan(i * count, count));
    }
    const uint64_t* const values = columns_.data();
    const uint64_t first_unit = tile.shard.first_unit + tile.first;
    const uint64_t other_bits = ~round.key_mask;
    uint64_t* entry = &entries_[held_ * words];
    for (size_t i = 0; i < count; ++i) {
      const uint64_t key = values[i] | other_bits;
      entry[0] = key;
      for (size_t word = 1; word <= priorities; ++word) entry[word] = values[word * count + i];
      entry[words - 1] = first_unit + i;
      entry += words * (size_t{values[i] != 0} & size_t{!tile.fates[i].is_removed()} &
                        size_t{range.has(key)});
    }
    held_ = static_cast<size_t>(entry - entries_.data()) / words;
  }

  void for_each_key_batch(std::span<const SourceShard> shards, const Round& round, KeyRange range,
                          const std::function<void()>& handle) {
    const auto add = [&](const Tile& tile) {
      add_entries(tile, round, range);
      return held_ + SketchStore::kTileUnits <= batch_;
    };
    for_each_batch(job_, shards, add, [&] {
      ranks_.resize(held_);
      for (size_t i = 0; i < held_ && world_.size() > 1; ++i) {
        ranks_[i] = LeaderTable::rank_of(entries_[i * entry_words_], world_.size());
      }
      handle();
      held_ = 0;
    });
  }

  [[nodiscard]] std::span<const uint64_t> entries() const {
    return {entries_.data(), held_ * entry_words_};
  }

  void send_entries() {
    exchange_.ask({entry_words_, 0}, entries(), ranks_, {},
                  [&](auto received, auto /*answers*/) { table_.add(received); });
  }

  void verify_followers(const Round& round) {
    leaders_.resize(held_);
    exchange_.ask({entry_words_, 1}, entries(), ranks_, leaders_,
                  [&](auto received, auto answers) { table_.find(received, answers); });
    std::vector<uint64_t> followers;
    for (size_t i = 0; i < held_; ++i) {
      const uint64_t unit = entries_[(i + 1) * entry_words_ - 1];
      if (leaders_[i] == unit) continue;
      leaders_[followers.size()] = leaders_[i];
      followers.push_back(unit);
    }
    leaders_.resize(followers.size());
    lookup_.ask(leaders_, round.compared.words, [&](auto units, auto /*times*/, auto answers) {
      store_.gather(units, round.compared, answers);
    });
    world_.together([&] { remove_similar(round, followers); });
  }

  void remove_similar(const Round& round, std::span<const uint64_t> followers) {
    const size_t words = round.compared.words;
    sketches_.resize(followers.size() * words);
    store_.gather(followers, round.compared, sketches_);
    std::vector<uint64_t> slots;
    std::vector<Fate> fates;
    for (size_t i = 0; i < followers.size(); ++i) {
      const size_t equal =
          count_equal_bytes(std::span(sketches_).subspan(i * words, words), lookup_.answer(i));
      if (equal < round.min_equal) continue;
      leaders_[slots.size()] = leaders_[i];
      slots.push_back(job_.sources.slot_of(followers[i]));
      fates.push_back(round.key_column == 0 ? Fate::of(Removal::exact_duplicate)
                                            : Fate::near_duplicate(equal));
    }
    job_.verdicts.fates.update(slots, [&](size_t i, Fate& fate) { fate = fates[i]; });
    job_.verdicts.matches.update(slots, [&](size_t i, uint64_t& match) { match = leaders_[i]; });
    removed_ += slots.size();
  }

  const CurationJob& job_;
  const World& world_;
  SketchStore& store_;
  uint64_t batch_;
  size_t entry_words_;
  uint64_t live_;  // An upper bound on the units that have a key, on all ranks.
  uint64_t max_slots_;
  LeaderTable table_;
  Exchange exchange_;
  UnitLookup lookup_;
  uint64_t removed_ = 0;

  // Of the batch.
  std::vector<uint64_t> entries_;
  size_t held_ = 0;
  std::vector<uint32_t> ranks_;
  std::vector<uint64_t> columns_;
  std::vector<uint64_t> leaders_;
  std::vector<uint64_t> sketches_;
};

}  // namespace

void remove_duplicates(const CurationJob& job, SketchStore& store, const DedupMemory& memory) {
  const std::vector<Round> rounds = plan_rounds(store.columns(), job.options.threshold);
  std::optional<Deduplicator> deduplicator;
  job.context.world.together([&] { deduplicator.emplace(job, store, memory); });
  for (size_t i = 0; i < rounds.size(); ++i) {
    announce_step(job.context,
                  fmt::format("matching duplicates, round {} of {}", i + 1, rounds.size()));
    deduplicator->run(rounds[i]);
  }
}

}  // namespace tokenmill
