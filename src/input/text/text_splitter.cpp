#include "input/text/text_splitter.hpp"

#include <algorithm>
#include <utility>

#include "core/utf8.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kLongestCharacter = 4;

}  // namespace

TextSplitter::TextSplitter(Window& window, Window& lookback, const ReadOptions& options,
                           const ReadMemory& memory)
    : window_(window),
      lookback_(lookback),
      separator_(options),
      cut_size_(options.cut_text_at),
      cut_reach_(options.cut_reach),
      memory_(memory) {}

// Reading starts so early that no multiple before the first one considered can have its cut at or
// after `begin`, and no separator that straddles the start can end after that multiple. Content
// that must be unpacked from its start anyway is split from there.
void TextSplitter::open(uint64_t begin, uint64_t end) {
  const uint64_t first_multiple_from = saturating_sub(begin, cut_reach_ + kLongestCharacter);
  const uint64_t from =
      window_.is_filtered() ? 0 : saturating_sub(first_multiple_from, separator_.reach());
  begin_ = begin;
  end_ = end;
  window_.seek(saturating_sub(from, 1));
  start_document(from);
  if (from > 0) {
    start_unseen_ = true;
    multiple_ = round_up(first_multiple_from, cut_size_);
  }
}

void TextSplitter::start_document(uint64_t at) {
  start_ = scanned_ = at;
  match_end_ = 0;
  // Most documents start long before the next multiple, and a division costs as much as a line.
  if (at + cut_size_ > multiple_ || at + 2 * cut_size_ <= multiple_) {
    multiple_ = round_up(at, cut_size_) + cut_size_;
  }
  follows_cut_ = between_documents_ = start_unseen_ = false;
}

uint64_t TextSplitter::keep() const {
  if (between_documents_) return saturating_sub(scanned_, 1);
  const uint64_t max_held = std::max(Window::kOrdinaryRecord, memory_.for_record() / kCopies);
  const bool held = start_ >= begin_ && scanned_ <= start_ + max_held + 2;
  return saturating_sub(std::min(held ? start_ : scanned_, multiple_), 2);
}

std::optional<TextSpan> TextSplitter::next() {
  for (;;) {
    if (between_documents_) pass_separator();
    if (start_ >= end_ || (start_ >= window_.end() && !window_.reach(keep(), start_ + 1)))
      return {};
    const std::optional<TextSpan> piece = next_from_start();
    if (!piece || piece->begin >= begin_) return piece;
  }
}

// Separators that overlap are one boundary.
void TextSplitter::pass_separator() {
  while (++scanned_ < match_end_ && match_end_ < end_) {
    window_.reach(keep(), scanned_ + separator_.reach());
    const std::string_view bytes = window_.view(scanned_);
    if (bytes.front() == separator_.first()) {
      match_end_ = std::max(match_end_, scanned_ + separator_.match(bytes));
    }
  }
  start_document(match_end_);
}

std::optional<TextSpan> TextSplitter::next_from_start() {
  // Of a piece that is not ours, all that matters is whether it ends inside the part.
  const uint64_t stop = start_ < begin_ ? end_ : UINT64_MAX;
  TextSpan piece{start_, 0, follows_cut_};
  uint64_t cut = UINT64_MAX;

  while (cut == UINT64_MAX && !find_separator(std::min(multiple_, stop)) &&
         multiple_ < std::min(stop, window_.size())) {
    const bool covers_interval = !std::exchange(start_unseen_, false) ||
                                 !separator_ends_in(multiple_ - cut_size_, multiple_);
    const uint64_t candidate = covers_interval ? cut_near(multiple_) : 0;
    multiple_ += cut_size_;
    if (candidate > start_) cut = candidate;
  }

  // A separator at the cut, or one byte on behind a CR, ends the document first.
  if (find_separator(cut < window_.size() ? cut + 2 : stop)) {
    const bool after_cr = separator_.first() == '\n' && scanned_ > start_ &&
                          window_.view(scanned_ - 1).front() == '\r';
    piece.end = scanned_ - (after_cr ? 1 : 0);
    between_documents_ = piece.end <= cut;
    if (between_documents_) return piece;
  }
  if (cut < window_.size()) {
    piece.end = start_ = cut;
    piece.precedes_cut = follows_cut_ = true;
    return piece;
  }
  piece.end = start_ = window_.size();
  return piece.begin >= begin_ ? std::optional(piece) : std::nullopt;
}

// Moves `scanned_` to the next separator if one starts before `limit`, and else to `limit`.
bool TextSplitter::find_separator(uint64_t limit) {
  while (match_end_ == 0 && scanned_ < limit && window_.reach(keep(), scanned_ + 1)) {
    const std::string_view bytes = window_.view(scanned_, limit);
    const size_t found = separator_.find_candidate(bytes);
    scanned_ += std::min(found, bytes.size());
    if (found >= bytes.size()) continue;
    window_.reach(keep(), scanned_ + separator_.reach());
    if (const size_t length = separator_.match(window_.view(scanned_))) {
      match_end_ = scanned_ + length;
    } else {
      ++scanned_;
    }
  }
  return match_end_ != 0 && scanned_ < limit;
}

uint64_t TextSplitter::cut_near(uint64_t multiple) {
  window_.reach(keep(), multiple + std::max(cut_reach_, kLongestCharacter));
  const std::string_view near = window_.view(multiple, multiple + cut_reach_);
  if (const size_t at = near.find('\n'); at != std::string_view::npos) return multiple + at + 1;
  if (const size_t at = near.find(' '); at != std::string_view::npos) return multiple + at;
  const std::string_view tail = window_.view(multiple, multiple + kLongestCharacter - 1);
  const auto* boundary = std::find_if_not(tail.begin(), tail.end(), is_continuation);
  return multiple + static_cast<uint64_t>(boundary - tail.begin());
}

// In ordinary text this stops at the first line or paragraph that it meets.
bool TextSplitter::separator_ends_in(uint64_t after, uint64_t up_to) {
  if (separator_.empty()) return false;
  uint64_t at = saturating_sub(after, separator_.reach());
  lookback_.open(window_.input());
  lookback_.seek(at);
  while (at < up_to) {
    lookback_.reach(at, at + separator_.reach());
    const std::string_view bytes = lookback_.view(at, up_to);
    if (bytes.front() != separator_.first()) {
      at += std::min(bytes.find(separator_.first()), bytes.size());
      continue;
    }
    const size_t length = separator_.match(lookback_.view(at));
    if (length > 0 && at + length > after) return true;
    ++at;
  }
  return false;
}

}  // namespace tokenmill
