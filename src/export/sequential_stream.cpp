#include <algorithm>

#include "export/document_stream.hpp"
#include "export/shard_feed.hpp"
#include "pipeline/step_progress.hpp"

namespace tokenmill {
namespace {

class SequentialStream final : public DocumentStream {
 public:
  SequentialStream(const ExportSources& sources, const DocumentOrder& order)
      : sources_(sources), order_(order) {}

  void read(SlotRange slots, DocumentWriter& writer) override {
    for (uint64_t document = slots.first; document < slots.last;) {
      if (!reader_ || document >= shard_.first_document + reader_->entry().documents) {
        reader_.reset();
        shard_ = sources_.shard_holding(document);
        reader_ = sources_.open(shard_, Fetch::whole);
      }
      const uint64_t first = document - shard_.first_document;
      const uint64_t count = std::min(slots.last - document, reader_->entry().documents - first);
      ShardFeed feed(sources_, order_, shard_, *reader_, first, writer);
      walk_documents(*reader_, first, count, feed);
      document += count;
    }
  }

 private:
  const ExportSources& sources_;
  const DocumentOrder& order_;
  ExportShard shard_;
  std::unique_ptr<ShardReader> reader_;  // It stays open for the next piece.
};

}  // namespace

std::unique_ptr<DocumentStream> stream_in_sequence(const Context& context,
                                                   const ExportSources& sources,
                                                   const DocumentOrder& order) {
  StepProgress progress(context, sources.own_bytes());
  context.world.together([&] {
    for (const ExportShard& shard : sources.own_shards()) {
      sources.open(shard, Fetch::whole)->check(sources[shard.source].index.vocab_size);
      progress.add(shard.bytes);
    }
  });
  return std::make_unique<SequentialStream>(sources, order);
}

}  // namespace tokenmill
