#include "document/chat/id_writer.hpp"

#include "core/numbers.hpp"

namespace tokenmill {

Phrase::Phrase(std::string_view slot, const Tokenizer& tokenizer, Markers markers) {
  using Kind = Fragment::Kind;
  if (slot == Template::kBos || slot == Template::kEos) {
    const std::optional<TokenId> id = slot == Template::kBos ? markers.bos : markers.eos;
    if (id) pieces.push_back({Kind::marker, "", {*id}});
    return;
  }
  while (!slot.empty()) {
    size_t length = 1;
    if (slot.starts_with(Template::kContent)) {
      pieces.push_back({Kind::content, "", {}});
      length = Template::kContent.size();
    } else if (const std::optional<Marker> marker = tokenizer.marker_at(slot)) {
      pieces.push_back({Kind::marker, "", *marker});
      length = marker->length;
    } else {
      if (pieces.empty() || pieces.back().kind != Kind::text) pieces.emplace_back();
      pieces.back().text += slot.front();
    }
    slot.remove_prefix(length);
  }
}

IdWriter::IdWriter(Encoder& encoder, uint64_t vocab_size, std::optional<TokenId> bos)
    : TokenSink(id_bytes_for(vocab_size)), encoder_(encoder), bos_(bos) {}

void IdWriter::restart(uint64_t memory) {
  discard(count());
  start_ = count();
  memory_ = memory;
  unknown_ = 0;
  edges_ = {};
  pending_.clear();
  ids_.clear();
}

void IdWriter::check_memory(uint64_t ids) const {
  if (ids * kMemoryPerId <= memory_) return;
  throw MemoryShortage("a sample of over " + format_count(ids, "token"), ids * kMemoryPerId);
}

void IdWriter::drain() {
  check_memory(size());
  ids_ += held(drained(), count());
  discard(count());
}

void IdWriter::encode(std::string_view text, Edges edges) {
  unknown_ += encoder_.encode(text, edges, *this, memory_ / 2);
}

void IdWriter::token(TokenId id, uint64_t times) {
  check_memory(size() + times);
  for (; times > 0; --times) push(id);
}

void IdWriter::encode_pending(bool strips_end) {
  if (pending_.empty()) return;
  edges_.strips_end = strips_end;
  encode(pending_, edges_);
  pending_.clear();
}

void IdWriter::marker(const Marker& marker, uint64_t times) {
  encode_pending(marker.strips_left);
  edges_ = {true, marker.strips_right};
  check_memory(size() + times);
  if (marker.id == bos_) {
    if (count() == after_bos_ && size() > 0) return;  // Never a doubled BOS.
    after_bos_ = count() + 1;
  }
  for (; times > 0; --times) push(marker.id);
}

void IdWriter::end_call() {
  encode_pending(false);
  edges_ = {};
}

std::string_view IdWriter::stored(uint64_t begin, uint64_t size) {
  drain();
  return std::string_view(ids_).substr(begin * id_bytes(), size * id_bytes());
}

}  // namespace tokenmill
