#include "document/text/text_document_builder.hpp"

#include "core/numbers.hpp"
#include "document/text/length_limiter.hpp"

namespace tokenmill {
namespace {

// The text that the encoder turns into the token `id`. Empty if there is none.
std::string parsed_text_of(std::optional<TokenId> id, const DocumentRules& rules,
                           const Tokenizer& tokenizer) {
  if (!id || !rules.parses_special) return "";
  const std::string text = tokenizer.token(*id);
  const std::optional<Marker> marker = tokenizer.marker_at(text);
  return marker && marker->id == id ? text : "";
}

}  // namespace

TextDocumentBuilder::TextDocumentBuilder(const DocumentRules& rules, const Tokenizer& tokenizer,
                                         Encoder& encoder, uint64_t memory, DocumentSink& sink)
    : encoder_(encoder),
      markers_(rules.markers),
      bos_text_(parsed_text_of(markers_.bos, rules, tokenizer)),
      eos_text_(parsed_text_of(markers_.eos, rules, tokenizer)),
      spelled_tokens_(rules.parses_special ? std::vector<std::string_view>()
                                           : tokenizer.special_tokens()),
      pattern_(rules.pattern_literals, tokenizer),
      memory_(memory),
      sink_(sink),
      limiter_(rules.limit.max || rules.limit.min > 0
                   ? std::make_unique<LengthLimiter>(rules.limit, sink.ids(),
                                                     [&sink] { sink.end_document(); })
                   : nullptr),
      ids_(limiter_ ? *limiter_ : sink.ids()) {}

uint64_t TextDocumentBuilder::memory_for(LengthLimit limit) {
  const uint64_t held = limit.max.value_or(limit.min);
  return held > 0 ? kMiB + sizeof(TokenId) * held : 0;
}

TextDocumentBuilder::~TextDocumentBuilder() = default;

DocumentBuilder::Outcome TextDocumentBuilder::build(const Record& record,
                                                    std::string_view /*input*/, Tally& tally) {
  ++tally.records_read;
  tally.replaced_characters += record.replaced;
  if (record.precedes_cut) ++tally.cuts;
  if (const std::optional<Drop> drop = encode(record, tally)) {
    tally.drop(*drop);
    sink_.abandon_document();
    return {drop, record.problem};
  }
  ++tally.records_written;
  if (record.may_be_merged_rows) ++tally.merged_rows;
  if (spells_token_) ++tally.special_tokens_as_text;
  return {};
}

uint64_t TextDocumentBuilder::encode_text(const Record& record) {
  uint64_t unknown = 0;
  size_t done = 0;
  Edges edges;
  spells_token_ = false;
  const auto encode_up_to = [&](size_t end) {
    const std::string_view text = record.text.substr(done, end - done);
    if (text.empty()) return;
    unknown += encoder_.encode(text, edges, ids_, saturating_sub(memory_, record.memory));
    spells_token_ = spells_token_ || spelled_tokens_.occurs_in(text);
  };
  pattern_.for_each(record, [&](size_t offset, const Marker& marker) {
    edges.strips_end = marker.strips_left;
    encode_up_to(offset);
    ids_.push(marker.id);
    done = offset + marker.length;
    edges = {true, marker.strips_right};
  });
  encode_up_to(record.text.size());
  return unknown;
}

std::optional<Drop> TextDocumentBuilder::encode(const Record& record, Tally& tally) {
  if (record.drop && record.drop != Drop("empty")) return record.drop;

  if (limiter_) limiter_->begin();
  const uint64_t start = ids_.count();
  uint64_t unknown = 0;
  bool has_bos = !bos_text_.empty() && record.text.starts_with(bos_text_);
  bool has_eos = !eos_text_.empty() && record.text.ends_with(eos_text_);
  pattern_.for_each(record, [&](size_t offset, const Marker& marker) {
    has_bos = has_bos || (offset == 0 && marker.id == markers_.bos);
    has_eos = offset + marker.length == record.text.size() && marker.id == markers_.eos;
  });
  if (markers_.bos && !record.follows_cut && !has_bos) ids_.push(*markers_.bos);
  const uint64_t text_start = ids_.count();
  try {
    unknown = encode_text(record);
  } catch (const MemoryShortage& shortage) {
    throw MemoryShortage(shortage.what(), record.memory + shortage.needed());
  }
  const bool has_text = ids_.count() > text_start;
  const std::optional<TokenId> eos = record.precedes_cut ? std::nullopt : markers_.eos;
  if (eos && !has_eos) ids_.push(*eos);

  // A blank first or last piece of a long document still carries that document's BOS or EOS.
  const bool is_piece = record.follows_cut || record.precedes_cut;
  if (!has_text && !(is_piece && ids_.count() > start))
    return record.drop.value_or(Drop("no_tokens"));
  if (limiter_ && limiter_->is_under()) return Drop("too_short");
  if (limiter_ && limiter_->is_over()) {
    if (limiter_->overlong() == Overlong::drop) return Drop("too_long");
    ++(limiter_->overlong() == Overlong::split ? tally.records_split : tally.records_truncated);
  }
  sink_.note_text(record.text.size(), ids_.count() - start);
  const bool is_kept = !limiter_ || limiter_->pass_on(eos);
  if (is_kept) {
    sink_.end_document();
  } else {
    ++tally.short_pieces_dropped;
  }
  if (limiter_ && limiter_->pieces_ended() > 0) {
    sink_.set_split_key(limiter_->pieces_ended() + (is_kept ? 1 : 0), limiter_->split_key());
  }
  tally.unknown_tokens += unknown;
  return {};
}

}  // namespace tokenmill
