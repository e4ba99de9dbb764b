#include "curate/removal_list.hpp"

#include <algorithm>

#include "core/utf8.hpp"
#include "curate/dedup/minhash.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kVerdictsAtOnce = 8192;

}  // namespace

void RemovalList::read_verdicts(uint64_t first_unit) {
  const auto read = [&](const auto& array, auto& values) {
    values.resize(std::min(kVerdictsAtOnce, shard_.units - first_unit));
    array.read(shard_.first_slot + first_unit, values);
  };
  read(job_.verdicts.fates, fates_);
  if (std::ranges::none_of(fates_, &Fate::is_removed)) return;
  read(job_.verdicts.matches, matches_);
  if (job_.options.dedup) read(job_.verdicts.keepers, keepers_);
  if (!benchmarks_.empty()) read(job_.verdicts.spans, spans_);
}

void RemovalList::add_number(std::string_view key, uint64_t number) {
  const fmt::format_int digits(number);
  lines_.append(key).append(digits.data(), digits.size());
}

// A unit of --against is never removed, so it can only be at the end of a chain.
void RemovalList::describe_duplicate(size_t place, uint64_t side) {
  const Sources& sources = job_.sources;
  add_number(R"(,"kept":)", sources.document_of(keepers_[place]) + side);
  if (const SourceShard& shard = sources.shard_of(keepers_[place]); !sources.is_curated(shard)) {
    lines_ +=
        R"(,"against":)" + json_string(sources.datasets()[shard.dataset].layout.folder().native());
  }
  if (matches_[place] != keepers_[place])
    add_number(R"(,"via":)", sources.document_of(matches_[place]) + side);
  if (fates_[place].reason() == Removal::near_duplicate) {
    const size_t thousandths = (1000 * fates_[place].equal_rows() + kSketchRows / 2) / kSketchRows;
    lines_ += fmt::format(R"(,"similarity":{}.{:03})", thousandths / 1000, thousandths % 1000);
  }
}

void RemovalList::describe_item(size_t place) {
  uint64_t item = matches_[place];
  auto benchmark = benchmarks_.begin();
  for (; item >= benchmark->items; ++benchmark) item -= benchmark->items;
  lines_ += fmt::format(R"(,"benchmark":{},"item":{},"words":[{},{}])",
                        json_string(benchmark->file), item, spans_[place].begin, spans_[place].end);
}

Fate RemovalList::add(const OriginRow& origin) {
  const uint64_t document = document_++;
  const uint64_t unit = document / job_.sources.documents_per_unit();
  const uint64_t side = document % job_.sources.documents_per_unit();
  const size_t place = unit % kVerdictsAtOnce;
  if (place == 0 && side == 0) read_verdicts(unit);
  if (origin.is_new_path) path_json_.clear();
  const Fate fate = fates_[place];
  if (!fate.is_removed()) return fate;

  const Index& index = job_.sources.curated().index;
  if (path_json_.empty())
    path_json_ = json_string(index.origin_path(shard_.number, std::string(origin.path)));
  add_number(R"({"document":)", index.document_starts[shard_.number] + document);
  lines_.append(R"(,"reason":")").append(kRemovalNames[static_cast<size_t>(fate.reason())]);
  lines_.append(R"(","file":)").append(path_json_);
  add_number(R"(,"position":)", origin.position);
  if (fate.is_duplicate()) {
    describe_duplicate(place, side);
  } else if (fate.reason() == Removal::contaminated) {
    describe_item(place);
  } else if (fate.reason() == Removal::where) {
    lines_ += R"(,"condition":)" + json_string(job_.options.conditions[matches_[place]].text());
  } else if (fate.reason() == Removal::listed) {
    lines_ +=
        R"(,"list":)" + json_string(without_secrets(job_.options.lists[matches_[place]].file));
  } else {
    add_number(R"(,"tokens":)", origin.tokens);
  }
  lines_ += "}\n";
  if (lines_.size() >= 256 * kKiB) write_lines();
  return fate;
}

void RemovalList::write_lines() {
  if (!file_) {
    const Layout layout(job_.options.output.folder);
    make_folder(layout.removed());
    file_.emplace(layout.removed(job_.sources.begin_of(shard_)));
  }
  file_->append(lines_);
  lines_.clear();
}

void RemovalList::commit() {
  if (!lines_.empty()) write_lines();
  if (file_) file_->commit();
}

}  // namespace tokenmill
