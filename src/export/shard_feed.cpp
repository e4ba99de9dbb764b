#include "export/shard_feed.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace tokenmill {

ShardFeed::ShardFeed(const ExportSources& sources, const DocumentOrder& order,
                     const ExportShard& shard, const ShardReader& reader, uint64_t first,
                     DocumentWriter& writer)
    : sources_(sources),
      order_(order),
      source_(shard.source),
      writer_(writer),
      lacks_masks_(sources.has_masks() && !reader.has("loss_mask")),
      document_(shard.first_document + first) {
  for (const std::string& name : sources.field_names()) columns_.emplace_back(reader, name, first);
}

bool ShardFeed::is_chosen() {
  if (!std::exchange(has_begun_, true)) {
    order_.find_slots(source_, document_, slots_);
    if (!slots_.empty()) writer_.begin_document(document_);
  }
  return !slots_.empty();
}

void ShardFeed::add_ids(std::string_view ids) {
  if (!is_chosen()) return;
  id_bytes_ += ids.size();
  last_id_ = id_at(ids.substr(ids.size() - sources_.id_bytes()), sources_.id_bytes());
  writer_.add_ids(ids);
}

void ShardFeed::end_ids() {
  if (!sources_.appends_eos() || last_id_ == sources_.eos()) return;
  const TokenId eos = sources_.eos().value();
  add_ids(bytes_of(std::span(&eos, 1)).substr(0, sources_.id_bytes()));
  has_appended_ = true;
}

void ShardFeed::add_mask(std::string_view mask) {
  if (!sources_.has_masks() || !is_chosen()) return;
  end_ids();
  writer_.add_mask(mask);
}

void ShardFeed::end_document() {
  values_.clear();
  for (ColumnReader& column : columns_) values_.push_back(column.next());
  if (is_chosen()) {
    end_ids();
    const uint64_t tokens = std::exchange(id_bytes_, 0) / sources_.id_bytes();
    static const std::string ones(16 * kKiB, '\1');
    for (uint64_t done = 0; lacks_masks_ && done < tokens; done += ones.size())
      writer_.add_mask(std::string_view(ones).substr(0, tokens - done));
    // A conversation has its own end of an answer, and only that is trained on.
    if (has_appended_ && sources_.has_masks() && !lacks_masks_)
      writer_.add_mask(std::string(1, '\0'));
    if (!values_.empty()) writer_.add_fields(values_);
    writer_.end_document(tokens);
  }
  has_begun_ = has_appended_ = false;
  last_id_.reset();
  ++document_;
}

}  // namespace tokenmill
