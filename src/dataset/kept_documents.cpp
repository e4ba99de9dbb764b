#include "dataset/kept_documents.hpp"

#include <algorithm>

#include "dataset/split_keys.hpp"

namespace tokenmill {

KeptDocuments::KeptDocuments(const ShardReader& shard, const Subset& subset, ArrayCopy* data,
                             ArrayCopy* keys)
    : subset_(subset),
      data_(data),
      keys_(keys),
      id_bytes_(shard.file().element_bytes("data")),
      totals_{{.part = shard.entry().part,
               .digest = {},
               .format_version = shard.entry().format_version},
              shard.tally()},
      cursor_(shard.file(), subset) {
  totals_.tally.trained_tokens = 0;
  // Against the input, the first release would call a record damaged that lacks some pieces.
  const std::vector<bool>& keep = subset.keep;
  if (totals_.tally.records_split > 0 && std::find(keep.begin(), keep.end(), false) != keep.end())
    totals_.entry.format_version = std::max<uint64_t>(totals_.entry.format_version, 2);
  if (shard.has(kSplitKeysArray)) old_keys_.emplace(shard.file(), kSplitKeysArray);
  cursor_.next();
}

void KeptDocuments::keep_ids(std::string_view ids) {
  DocumentHasher::add_ids(ids);
  totals_.entry.tokens += ids.size() / id_bytes_;
  if (data_ != nullptr) data_->add(ids);
}

void KeptDocuments::end_piece() {
  totals_.entry.digest.add_document(hasher().value());
  hasher().reset();
  ++totals_.entry.documents;
}

void KeptDocuments::add_ids(std::string_view ids) {
  if (cursor_.is_cut()) return cut_ids(ids);
  if (cursor_.copies() > 0) keep_ids(ids);
}

// The last id of a truncated document waits until it is known whether the whole ended in the EOS.
void KeptDocuments::cut_ids(std::string_view ids) {
  whole_.add(ids);
  last_id_ = id_at(ids.substr(ids.size() - id_bytes_), id_bytes_);
  const LengthLimit& limit = subset_.limit;
  const uint64_t piece = limit.max.value() * id_bytes_;
  const uint64_t start = std::exchange(bytes_seen_, bytes_seen_ + ids.size());
  if (limit.overlong == Overlong::truncate) {
    const uint64_t last = piece - id_bytes_;
    keep_ids(ids.substr(0, saturating_sub(last, start)));
    if (start <= last && last < bytes_seen_)
      last_fitting_id_ = id_at(ids.substr(last - start), id_bytes_);
    return;
  }
  const LengthLimit::Pieces pieces = limit.pieces_of(cursor_.tokens());
  const uint64_t kept = (pieces.count - 1) * piece + pieces.last * id_bytes_;
  for (uint64_t at = start; at < std::min(kept, bytes_seen_);) {
    const std::string_view some = ids.substr(at - start, piece - at % piece);
    keep_ids(some);
    at += some.size();
    if (at % piece == 0 || at == kept) end_piece();
  }
}

void KeptDocuments::end_cut_document() {
  Tally& tally = totals_.tally;
  if (subset_.limit.overlong == Overlong::truncate) {
    const TokenId last = last_id_ == subset_.eos ? last_id_ : last_fitting_id_;
    keep_ids(bytes_of(std::span(&last, 1)).substr(0, id_bytes_));
    end_piece();
    ++tally.records_truncated;
  } else {
    ++tally.records_split;
    if (subset_.limit.pieces_of(cursor_.tokens()).lose_rest) ++tally.short_pieces_dropped;
  }
  totals_.entry.format_version = std::max<uint64_t>(totals_.entry.format_version, 2);
  whole_.reset();
  bytes_seen_ = 0;
}

void KeptDocuments::add_mask(std::string_view mask) {
  if (cursor_.copies() == 0) return;
  DocumentHasher::add_mask(mask);
  totals_.tally.trained_tokens += static_cast<uint64_t>(std::ranges::count(mask, '\1'));
}

void KeptDocuments::add_media(std::string_view path) {
  if (cursor_.copies() > 0) DocumentHasher::add_media(path);
}

// What is cut keeps the key that it had, and so its side in a split by content.
void KeptDocuments::end_document() {
  uint64_t key = old_keys_ ? old_keys_->take_count() : 0;
  if (cursor_.is_cut()) {
    if (key == 0) key = whole_.value();
    end_cut_document();
  } else if (cursor_.copies() > 0) {
    end_piece();
  }
  for (uint64_t left = keys_ != nullptr ? cursor_.copies() : 0; left > 0; --left)
    keys_->add_count(key);
  cursor_.next();
}

}  // namespace tokenmill
