#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dataset/column_reader.hpp"
#include "dataset/shard_walk.hpp"
#include "export/document_writer.hpp"
#include "export/order/document_order.hpp"

namespace tokenmill {

/// Passes those documents of a shard that have a slot on to a writer, with the masks, fields and
/// EOS that the export holds.
class ShardFeed final : public DocumentVisitor {
 public:
  /// The walk starts at the shard's document `first`. All must outlive this.
  ShardFeed(const ExportSources& sources, const DocumentOrder& order, const ExportShard& shard,
            const ShardReader& reader, uint64_t first, DocumentWriter& writer);

  void add_ids(std::string_view ids) override;
  void add_mask(std::string_view mask) override;
  void end_document() override;

  /// Of the document that the writer is being given.
  [[nodiscard]] std::span<const uint64_t> slots() const { return slots_; }

 private:
  bool is_chosen();
  void end_ids();

  const ExportSources& sources_;
  const DocumentOrder& order_;
  size_t source_;
  DocumentWriter& writer_;
  bool lacks_masks_;
  std::vector<ColumnReader> columns_;
  std::vector<KeptValue> values_;

  uint64_t document_;
  bool has_begun_ = false;
  std::vector<uint64_t> slots_;
  uint64_t id_bytes_ = 0;
  std::optional<TokenId> last_id_;
  bool has_appended_ = false;
};

}  // namespace tokenmill
