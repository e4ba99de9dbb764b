#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "dataset/array_copy.hpp"
#include "dataset/shard_walk.hpp"
#include "dataset/subset_cursor.hpp"

namespace tokenmill {

/// Takes a shard's documents, cuts those of a subset as `convert` would, and adds them up.
class KeptDocuments final : public DocumentHasher {
 public:
  /// Copies their ids to `data`, and their split keys to `keys`, unless those are null.
  KeptDocuments(const ShardReader& shard, const Subset& subset, ArrayCopy* data, ArrayCopy* keys);

  void add_ids(std::string_view ids) override;
  void add_mask(std::string_view mask) override;
  void add_media(std::string_view path) override;
  void end_document() override;

  [[nodiscard]] const SubsetTotals& totals() const { return totals_; }

 private:
  void keep_ids(std::string_view ids);
  void end_piece();
  void cut_ids(std::string_view ids);
  void end_cut_document();

  const Subset& subset_;
  ArrayCopy* data_;
  ArrayCopy* keys_;
  size_t id_bytes_;
  SubsetTotals totals_;
  SubsetCursor cursor_;
  std::optional<ArrayStream> old_keys_;

  // Of a document that is cut.
  Hasher whole_;
  uint64_t bytes_seen_ = 0;
  TokenId last_id_ = 0;
  TokenId last_fitting_id_ = 0;
};

}  // namespace tokenmill
