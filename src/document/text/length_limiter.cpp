#include "document/text/length_limiter.hpp"

#include <cstring>
#include <utility>

namespace tokenmill {

LengthLimiter::LengthLimiter(LengthLimit limit, TokenSink& sink, std::function<void()> end_piece)
    : TokenSink(sink.id_bytes()),
      min_(limit.min),
      has_max_(limit.max.has_value()),
      max_(limit.max.value_or(limit.min)),
      overlong_(limit.overlong),
      sink_(sink),
      end_piece_(std::move(end_piece)),
      kept_(max_ * id_bytes()) {}

void LengthLimiter::begin() {
  discard(count());
  start_ = count();
  kept_bytes_ = 0;
  pieces_ended_ = 0;
}

void LengthLimiter::drain() {
  for (std::string_view bytes = held(drained(), count()); !bytes.empty();) {
    if (kept_bytes_ == kept_.size()) {
      if (!has_max_) {
        write_kept();
        sink_.append(bytes);
        break;
      }
      if (overlong_ != Overlong::split) break;
      if (pieces_ended_++ == 0) hasher_.reset();
      hasher_.add({kept_.data(), kept_bytes_});
      write_kept();
      end_piece_();
    }
    const size_t taken = bytes.copy(kept_.data() + kept_bytes_, kept_.size() - kept_bytes_);
    kept_bytes_ += taken;
    bytes.remove_prefix(taken);
  }
  discard(count());
}

void LengthLimiter::write_kept() { sink_.append({kept_.data(), std::exchange(kept_bytes_, 0)}); }

bool LengthLimiter::pass_on(std::optional<TokenId> eos) {
  drain();
  if (pieces_ended_ > 0) hasher_.add({kept_.data(), kept_bytes_});
  if (is_over() && kept_bytes_ < min_ * id_bytes()) return false;
  if (eos && is_over() && overlong_ == Overlong::truncate) {
    std::memcpy(kept_.data() + kept_bytes_ - id_bytes(), &*eos, id_bytes());
  }
  write_kept();
  return true;
}

}  // namespace tokenmill
