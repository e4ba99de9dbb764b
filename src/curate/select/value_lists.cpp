#include "curate/select/value_lists.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "core/utf8.hpp"
#include "curate/select/unit_remover.hpp"
#include "dataset/column_reader.hpp"
#include "input/listing.hpp"
#include "input/probe.hpp"
#include "input/record_reader.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kListReaderMemory = 16 * kMiB;
constexpr size_t kMaxNamedValues = 5;

// With 128 bits, no document is removed for a collision, however long the list.
using ValueHash = std::array<uint64_t, 2>;

// Calls `visit(value)` for each line that is not blank.
template <class Visit>
void for_each_value(const std::string& file, Visit visit) {
  InputList inputs = list_inputs({&file, 1}, {}, kMiB);
  ReadOptions reading;
  reading.format = &kTextFormat;
  try {
    probe_inputs(inputs, 0, inputs.size(), reading, kListReaderMemory);
  } catch (const MemoryShortage& shortage) {
    throw Error("{} takes too much memory for a list; save it as plain text, one value a line",
                shortage.what());
  }
  inputs.lay_out();
  if (inputs.total_bytes() == 0) return;
  RecordReader reader(inputs, reading, kListReaderMemory);
  reader.open(inputs.part(0, inputs.total_bytes()));
  while (const Record* record = reader.next()) {
    if (record->drop && record->drop != Drop("empty"))
      throw Error("{}: {}", describe_origin(inputs, *record), record->problem);
    for (std::string_view rest = record->text; !rest.empty();) {  // CR alone ends a line too.
      const std::string_view line = rest.substr(0, rest.find('\r'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      if (!trimmed(line).empty()) visit(trimmed(line));
    }
  }
}

/// The hashes of the values that one pass looks for, and which of them have been found.
class ValueTable {
 public:
  /// A hash, its bit, and its share of the directory.
  static constexpr uint64_t kBytesPerValue = sizeof(ValueHash) + 2;

  ValueTable(const World& world, const std::string& file, uint64_t capacity, uint64_t pass,
             uint64_t passes) {
    world.on_leader([&] {
      hashes_.reserve(capacity);
      for_each_value(file, [&](std::string_view value) {
        const ValueHash hash = wide_hash_bytes(value);
        if (hash[1] % passes != pass) return;
        if (hashes_.size() == capacity) sort_hashes();  // Only repeated values can fill it.
        hashes_.push_back(hash);
      });
      sort_hashes();
    });
    world.broadcast(hashes_);
    is_found_.resize(hashes_.size());
    starts_.resize(hashes_.size() / 8 + 2);
    for (const ValueHash& hash : hashes_) ++starts_[bucket_of(hash) + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  [[nodiscard]] uint64_t size() const { return hashes_.size(); }

  /// Unset if the value is not in the table. Otherwise it is found from now on, and the result says
  /// whether it was before.
  std::optional<bool> mark(std::string_view value) {
    const ValueHash hash = wide_hash_bytes(value);
    const size_t bucket = bucket_of(hash);
    for (size_t i = starts_[bucket]; i < starts_[bucket + 1]; ++i) {
      if (hashes_[i] != hash) continue;
      const bool was_found = is_found_[i];
      is_found_[i] = true;
      return was_found;
    }
    return {};
  }

  /// Joins what all ranks have found, and returns how many values none has.
  uint64_t count_not_found(const World& world) {
    constexpr size_t kSlice = 64 * kKiB;
    for (size_t first = 0; first < size() && world.size() > 1; first += kSlice) {
      const auto begin = is_found_.begin() + static_cast<ptrdiff_t>(first);
      std::vector<uint64_t> counts(
          begin, begin + static_cast<ptrdiff_t>(std::min(kSlice, size() - first)));
      world.sum(counts);
      std::copy(counts.begin(), counts.end(), begin);
    }
    return std::count(is_found_.begin(), is_found_.end(), false);
  }

 private:
  void sort_hashes() {
    std::ranges::sort(hashes_);
    hashes_.erase(std::unique(hashes_.begin(), hashes_.end()), hashes_.end());
  }

  [[nodiscard]] size_t bucket_of(const ValueHash& hash) const {
    return static_cast<size_t>(__uint128_t{hash[0]} * (starts_.size() - 1) >> 64U);
  }

  std::vector<ValueHash> hashes_;  // Sorted.
  std::vector<uint32_t> starts_;   // Of each bucket in `hashes_`.
  std::vector<bool> is_found_;
};

void remove_in_table(const CurationJob& job, size_t number, ValueTable& table) {
  for_each_shard(job, job.sources.own_curated(), [&](const SourceShard& shard) {
    const auto reader = job.sources.open(shard, Fetch::without_bulk);
    ColumnReader column(*reader, job.options.lists[number].field);
    UnitRemover remover(job, shard);
    for (uint64_t document = 0; document < reader->entry().documents; ++document) {
      const KeptValue value = column.next();
      if (value.type == KeptValue::Type::null) continue;
      const bool is_string = value.type == KeptValue::Type::string;
      if ((is_string ? table.mark(trimmed(value.text)) : table.mark(value.to_json())).has_value())
        remover.remove(document, Removal::listed, number);
    }
    remover.flush();
  });
}

}  // namespace

std::vector<ValueList> survey_lists(const World& world, const CurateOptions& options) {
  std::vector<ValueList> lists;
  world.on_leader([&] {
    for (const auto& [field, file] : options.lists) {
      ValueList& list = lists.emplace_back();
      for_each_value(file, [&](std::string_view value) {
        list = {list.lines + 1, list.hash + hash_bytes(value)};
      });
      if (list.lines == 0)
        throw Error("the list {} is empty; check the path", without_secrets(file));
    }
  });
  world.broadcast(lists);
  return lists;
}

// Each pass takes the values whose hashes leave one remainder. An eighth of the table is kept free,
// since the passes are not quite equal.
ListTotal remove_listed(const CurationJob& job, size_t number, const ValueList& list) {
  const World& world = job.context.world;
  const ListOption& option = job.options.lists[number];
  const uint64_t capacity =
      std::min({(job.budget.spare() - kListReaderMemory - 2 * kMiB) / ValueTable::kBytesPerValue,
                2 * list.lines, uint64_t{UINT32_MAX}});
  const uint64_t passes = divide_up(list.lines, capacity - capacity / 8);
  ListTotal total{option.field, source_name(without_secrets(option.file))};
  std::vector<std::string> named;
  for (uint64_t pass = 0; pass < passes; ++pass) {
    trim_heap();
    ValueTable table(world, option.file, capacity, pass, passes);
    remove_in_table(job, number, table);
    total.values += table.size();
    total.not_found += table.count_not_found(world);
    world.on_leader([&] {
      if (named.size() >= std::min(total.not_found, kMaxNamedValues)) return;
      for_each_value(option.file, [&](std::string_view value) {
        if (named.size() < kMaxNamedValues && table.mark(value) == false)
          named.emplace_back(value.substr(0, character_start(value, 200)));
      });
    });
  }
  trim_heap();
  if (total.not_found > 0 && world.is_leader()) {
    job.context.console.message(
        fmt::format("warning: {} of the {} in {} {} no document's {}: \"{}\"{}",
                    format_count(total.not_found), format_count(total.values, "value"), total.file,
                    total.not_found == 1 ? "is" : "are", option.field, fmt::join(named, "\", \""),
                    total.not_found > named.size() ? " and more" : "") +
        (total.not_found == total.values ? "; each line must be one bare value" : ""));
  }
  return total;
}

}  // namespace tokenmill
