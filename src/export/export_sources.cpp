#include "export/export_sources.hpp"

#include <algorithm>
#include <numeric>

#include "dataset/column_reader.hpp"
#include "dataset/shard_walk.hpp"
#include "pipeline/saved_tokenizer.hpp"
#include "pipeline/shard_share.hpp"

namespace tokenmill {
namespace {

[[noreturn]] void refuse_loss(const ExportSource& source, const ExportFormat& format,
                              std::string_view lost, std::string_view formats) {
  throw Error(
      "{} has {}, which a {} export would lose; read it with the Python package, or export it with "
      "--to {}",
      source.layout.folder().string(), lost, format.name, formats);
}

void check_same_vocabulary(const ExportSource& earlier, const ExportSource& later) {
  std::optional<std::string> difference = vocabulary_difference(later.index.job, earlier.index.job);
  if (!difference && id_bytes_for(earlier.index.vocab_size) != id_bytes_for(later.index.vocab_size))
    difference = "has ids of another width";
  if (!difference) return;
  throw Error(
      "{} {}, unlike {}, so their ids mean different tokens; convert both with one tokenizer",
      later.layout.folder().string(), *difference, earlier.layout.folder().string());
}

}  // namespace

ExportSources::ExportSources(const World& world, const ExportOptions& options, MemoryBudget& budget)
    : options_(options), format_(*options.format) {
  world.together([&] {
    for (const fs::path& folder : options.folders) add(folder, budget);
    share_shards(world);
    budget.charge(field_names_.size() * ColumnReader::kMemory);
    budget.charge(options.appends_eos ? documents() / 8 : 0);
    budget.check("exporting");
    choose_eos(budget);
    if (options.appends_eos) find_missing_eos();
  });
}

void ExportSources::add(const fs::path& folder, MemoryBudget& budget) {
  const Layout layout(folder);
  ExportSource source{layout, read_index_within(budget, layout, "exporting"), documents()};
  const Index& index = source.index;
  if (index.kind == "preference")
    refuse_loss(source, format_, "pairs and loss masks", "llama-factory");
  // The one with the most added tokens so far has those of all the others.
  if (!sources_.empty()) check_same_vocabulary(widest(), source);
  vocab_size_ = std::max(vocab_size_, index.vocab_size);
  has_masks_ = has_masks_ || (format_.holds_masks && index.kind != "text");
  for (const std::string& name : index.field_names) {
    if (format_.holds_fields && !options_.pack && std::ranges::count(field_names_, name) == 0)
      field_names_.push_back(name);
  }
  sources_.push_back(std::move(source));
}

// Text comes first, since a template may end its answers with another token.
void ExportSources::choose_eos(const MemoryBudget& budget) {
  for (const bool is_text : {true, false}) {
    for (const ExportSource& source : sources_) {
      if (!eos_ && (source.index.kind == "text") == is_text) eos_ = source.index.eos_id;
    }
  }
  if (eos_ || !options_.appends_eos) return;
  const ExportSource& source = widest();
  const uint64_t needed = saved_tokenizer_source(source.layout, source.index).memory_to_load();
  if (needed > budget.spare()) budget.refuse("loading the tokenizer for its EOS", needed);
  eos_ = load_saved_tokenizer(source.layout, source.index)->eos();
  trim_heap();
  if (!eos_) {
    throw Error("neither {} nor its tokenizer has an EOS to append; convert with --eos TOKEN",
                source.layout.folder().string());
  }
}

void ExportSources::find_missing_eos() {
  struct LastIds final : DocumentVisitor {
    void add_ids(std::string_view ids) override {
      last = id_at(ids.substr(ids.size() - width), width);
    }
    void end_document() override { lacks.push_back(std::exchange(last, std::nullopt) != eos); }

    size_t width = 0;
    std::optional<TokenId> eos;
    std::optional<TokenId> last;
    std::vector<bool> lacks;
  } visitor;
  visitor.width = id_bytes();
  visitor.eos = eos_;
  visitor.lacks.reserve(documents());
  for (const ExportShard& shard : own_) walk_documents(*open(shard, Fetch::whole), visitor);
  lacks_eos_ = std::move(visitor.lacks);
}

const ExportSource& ExportSources::widest() const {
  return *std::ranges::max_element(sources_, {},
                                   [](const ExportSource& each) { return each.index.vocab_size; });
}

const ExportSource& ExportSources::source_of(uint64_t document) const {
  return *(std::ranges::upper_bound(sources_, document, {}, &ExportSource::first_document) - 1);
}

uint64_t ExportSources::documents() const {
  return sources_.empty() ? 0 : sources_.back().first_document + sources_.back().index.documents();
}

ExportShard ExportSources::shard_of(size_t source, size_t number) const {
  const ExportSource& dataset = sources_[source];
  return {source, number, dataset.first_document + dataset.index.document_starts[number],
          dataset.index.shard_bytes[number]};
}

// A shard belongs to the rank whose equal share of all bytes holds the shard's middle.
void ExportSources::share_shards(const World& world) {
  uint64_t total = 0;
  for (const ExportSource& source : sources_)
    total += std::reduce(source.index.shard_bytes.begin(), source.index.shard_bytes.end());
  if (total == 0) return;
  uint64_t before = 0;
  for (size_t source = 0; source < sources_.size(); ++source) {
    for (size_t number = 0; number < sources_[source].index.shard_bytes.size(); ++number) {
      const ExportShard shard = shard_of(source, number);
      if (scale(before + shard.bytes / 2, world.size(), total) == world.rank()) {
        own_.push_back(shard);
        own_bytes_ += shard.bytes;
      }
      before += shard.bytes;
    }
  }
}

ExportShard ExportSources::shard_holding(uint64_t document) const {
  const ExportSource* source = &source_of(document);
  const std::vector<uint64_t>& starts = source->index.document_starts;
  const auto shard = std::ranges::upper_bound(starts, document - source->first_document) - 1;
  return shard_of(source - sources_.data(), shard - starts.begin());
}

std::unique_ptr<ShardReader> ExportSources::open(const ExportShard& shard, Fetch fetch) const {
  const ExportSource& source = sources_[shard.source];
  auto reader = open_recorded(source.layout, source.index, shard.number, fetch);
  if (reader->has("media")) refuse_loss(source, format_, "media and loss masks", "llama-factory");
  if (!format_.holds_masks && reader->has("loss_mask") &&
      reader->tally().trained_tokens != reader->entry().tokens) {
    refuse_loss(source, format_, "loss masks", "parquet, raw, nanotron or llama-factory");
  }
  return reader;
}

void ExportSources::for_each_length(
    const World& world, const std::function<void(size_t, uint64_t, uint64_t)>& visit) const {
  world.together([&] {
    size_t own = 0;
    for (const ExportShard& shard : own_) {
      uint64_t document = shard.first_document;
      walk_lengths(*open(shard, Fetch::without_bulk), [&](uint64_t tokens) {
        visit(shard.source, document++, tokens + (appends_eos() && lacks_eos_[own++] ? 1 : 0));
      });
    }
  });
}

}  // namespace tokenmill
