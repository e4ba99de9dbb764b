#include "curate/benchmarks/decontaminate.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "curate/benchmarks/item_matcher.hpp"
#include "curate/checkpoint_file.hpp"
#include "curate/words/ngram_stream.hpp"
#include "dataset/shard_walk.hpp"

namespace tokenmill {
namespace {

// The leader's reader gets the first of these eighths of the spare memory that is enough. Parquet
// and long records need more than the first.
constexpr std::array<uint64_t, 4> kReaderEighths{1, 2, 4, 6};
// Of what a reader leaves in memory, so much is covered by the fixed costs of every rank.
constexpr uint64_t kInFixedCosts = 6 * kMiB;
// For a block, while it is read and indexed.
constexpr uint64_t kBlockBytesPerWord = 56;

/// A row of a shard's checkpoint.
struct ItemFound {
  uint64_t unit = 0;  // In the shard.
  uint64_t passage = 0;
  WordSpan span;
};

class ItemSearch final : public DocumentVisitor {
 public:
  ItemSearch(const CurationJob& job, WordScanner& scanner, ItemMatcher& matcher,
             CheckpointWriter& file)
      : documents_per_unit_(job.sources.documents_per_unit()),
        matcher_(matcher),
        file_(file),
        ngrams_(scanner, ngram_words(job.options.benchmark_rule),
                [&matcher](std::span<const uint64_t> some) { matcher.add(some); }) {}

  void add_ids(std::string_view ids) override { ngrams_.add_ids(ids); }

  void end_document() override {
    ngrams_.end_document();
    matcher_.finish([this](uint32_t passage, WordSpan span) {
      found_.push_back({document_ / documents_per_unit_, passage, span});
      if (found_.size() == 4096) flush();
    });
    ++document_;
  }

  void flush() {
    file_.append(bytes_of(std::span(found_)));
    found_.clear();
  }

 private:
  uint64_t documents_per_unit_;
  ItemMatcher& matcher_;
  CheckpointWriter& file_;
  NgramStream ngrams_;
  uint64_t document_ = 0;
  std::vector<ItemFound> found_;
};

// A unit that has several items is listed with the first, since passes and rows are in order.
void mark_contaminated(const CurationJob& job, const SourceShard& shard, const File& file,
                       const ItemIndex& index, std::span<uint64_t> times_found) {
  constexpr uint64_t kRowsAtOnce = 8192;
  Verdicts& verdicts = job.verdicts;
  const uint64_t count = checkpoint_size(file) / sizeof(ItemFound);
  for (uint64_t first = 0; first < count; first += kRowsAtOnce) {
    std::vector<ItemFound> rows(std::min(kRowsAtOnce, count - first));
    read_elements(file, first * sizeof(ItemFound), std::span(rows));
    std::vector<uint64_t> slots(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      slots[i] = shard.first_slot + rows[i].unit;
      ++times_found[rows[i].passage];
    }
    std::vector<bool> is_first(rows.size());
    verdicts.fates.update(slots, [&](size_t i, Fate& fate) {
      is_first[i] = !std::exchange(fate, Fate::of(Removal::contaminated)).is_removed();
    });
    verdicts.matches.update(slots, [&](size_t i, uint64_t& match) {
      if (is_first[i]) match = index.passages[rows[i].passage].item;
    });
    verdicts.spans.update(slots, [&](size_t i, WordSpan& span) {
      if (is_first[i]) span = rows[i].span;
    });
  }
}

// Returns how often each passage was found, on all ranks.
std::vector<uint64_t> search_dataset(const CurationJob& job, const ItemIndex& index) {
  const std::string settings =
      fmt::format("items 1 {} {} {}", ngram_words(job.options.benchmark_rule),
                  hash_bytes(bytes_of(std::span(index.postings))),
                  hash_bytes(bytes_of(std::span(index.passages))));
  std::vector<uint64_t> times_found(index.passages.size());
  std::optional<WordScanner> scanner;
  std::optional<ItemMatcher> matcher;
  for_each_shard(job, job.sources.own_curated(), [&](const SourceShard& shard) {
    const fs::path path = checkpoint_path(job.work_folder, shard.checksum, settings);
    if (!is_sound_checkpoint(path)) {
      if (!scanner) scanner.emplace(job.sources.load_texts(shard.dataset), false);
      if (!matcher) matcher.emplace(index, ngram_words(job.options.benchmark_rule));
      CheckpointWriter file(path);
      ItemSearch search(job, *scanner, *matcher, file);
      walk_documents(*job.sources.open(shard), search);
      search.flush();
      file.commit();
    }
    mark_contaminated(job, shard, File::open(path), index, times_found);
  });
  job.context.world.sum(times_found);
  return times_found;
}

void count_found(const ItemIndex& index, std::span<const uint64_t> times_found,
                 std::span<BenchmarkTotal> totals) {
  auto total = totals.begin();
  uint64_t first_item = 0;
  std::optional<uint64_t> last_counted;
  for (size_t i = 0; i < times_found.size(); ++i) {
    const uint64_t item = index.passages[i].item;
    if (times_found[i] == 0 || std::exchange(last_counted, item) == item) continue;
    for (; item >= first_item + total->items; ++total) first_item += total->items;
    ++total->found;
  }
}

void add_to_hash(const ItemBlock& block, Hasher& hasher) {
  hasher.add(bytes_of(std::span(block.words)));
  hasher.add(bytes_of(std::span(block.passages)));
}

uint64_t fixed_memory(const Benchmarks& benchmarks, uint64_t vocab_size) {
  return WordScanner::memory_for(vocab_size) + kBlockBytesPerWord * benchmarks.largest_block;
}

Benchmarks read_once(const CurateOptions& options, uint64_t memory) {
  Benchmarks benchmarks;
  ItemReader reader(options, memory);
  Hasher hasher;
  for (ItemBlock block; reader.read(block);) {
    add_to_hash(block, hasher);
    benchmarks.words += block.words.size();
    benchmarks.largest_block = std::max<uint64_t>(benchmarks.largest_block, block.words.size());
  }
  benchmarks.hash = hasher.value();
  benchmarks.totals = reader.totals();
  benchmarks.reader_memory = memory;
  return benchmarks;
}

Benchmarks read_in_least_memory(const CurateOptions& options, uint64_t vocab_size,
                                const MemoryBudget& budget) {
  for (size_t i = 0;; ++i) {
    const uint64_t eighths = kReaderEighths[i];
    try {
      Benchmarks benchmarks = read_once(options, budget.spare() / 8 * eighths);
      const uint64_t rest = fixed_memory(benchmarks, vocab_size) +
                            ItemIndex::kBytesPerWord * benchmarks.largest_block;
      if (benchmarks.reader_memory + rest <= budget.spare()) return benchmarks;
      budget.refuse("this job", divide_up(rest, 8 - eighths) * 8);
    } catch (const MemoryShortage& shortage) {
      if (i + 1 == kReaderEighths.size()) {
        budget.refuse(shortage.what(), divide_up(shortage.needed(), eighths) * 8);
      }
    }
  }
}

}  // namespace

Benchmarks survey_benchmarks(const Context& context, const CurateOptions& options,
                             const Sources& sources, MemoryBudget& budget) {
  Benchmarks benchmarks;
  if (options.benchmarks.empty()) return benchmarks;
  context.world.on_leader([&] {
    const uint64_t resident = resident_memory();
    benchmarks = read_in_least_memory(options, sources.curated().index.vocab_size, budget);
    trim_heap();
    benchmarks.memory_kept = saturating_sub(resident_memory(), resident + kInFixedCosts);
    benchmarks.memory_kept = std::min(benchmarks.memory_kept, benchmarks.reader_memory);
  });
  for (uint64_t* number : {&benchmarks.hash, &benchmarks.words, &benchmarks.largest_block,
                           &benchmarks.reader_memory, &benchmarks.memory_kept}) {
    *number = context.world.from_leader(*number);
  }
  budget.charge(benchmarks.memory_kept);
  return benchmarks;
}

void decontaminate(const CurationJob& job, Benchmarks& benchmarks) {
  const World& world = job.context.world;
  const uint64_t spare = job.budget.spare();
  const uint64_t fixed = benchmarks.reader_memory - benchmarks.memory_kept +
                         fixed_memory(benchmarks, job.sources.curated().index.vocab_size);
  const uint64_t max_words =
      std::min({(spare - fixed) / ItemIndex::kBytesPerWord, benchmarks.words, uint64_t{INT32_MAX}});
  // Loading a tokenizer takes much memory for a moment, so it comes before the index.
  world.together([&] {
    for (const SourceShard& shard : job.sources.own_curated())
      job.sources.load_texts(shard.dataset);
  });

  std::optional<ItemReader> reader;
  ItemIndexer indexer(job.options.benchmark_rule);
  ItemBlock block;
  Hasher hasher;
  bool has_block = false;
  world.on_leader(
      [&] { has_block = reader.emplace(job.options, benchmarks.reader_memory).read(block); });
  for (uint64_t pass = 1; world.from_leader(has_block ? 1 : 0) > 0; ++pass) {
    ItemIndex index;
    world.on_leader([&] {
      index.postings.reserve(max_words);
      for (uint64_t words = 0; has_block && (words += block.words.size()) <= max_words;) {
        add_to_hash(block, hasher);
        indexer.add(block, index);
        has_block = reader->read(block);
      }
      if (has_block ? index.passages.empty() : hasher.value() != benchmarks.hash) {
        throw Error("a benchmark changed while it was read; run the command again");
      }
      std::ranges::sort(index.postings, {}, [](const ItemIndex::Posting& posting) {
        return std::tie(posting.ngram, posting.passage, posting.word);
      });
    });
    world.broadcast(index.postings);
    world.broadcast(index.passages);
    announce_step(job.context, fmt::format("looking for benchmark items, pass {}", pass));
    const std::vector<uint64_t> times_found = search_dataset(job, index);
    if (world.is_leader()) count_found(index, times_found, benchmarks.totals);
  }
}

}  // namespace tokenmill
