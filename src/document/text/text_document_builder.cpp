#include "document/text/text_document_builder.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "document/text/length_limiter.hpp"

namespace tokenmill {
namespace {

std::optional<TokenId> named_token(const Tokenizer& tokenizer, const char* flag,
                                   const std::string& value) {
  if (value == "none" || value == "auto") return {};
  if (const auto id = tokenizer.find(value)) return id;
  throw Error("the tokenizer has no token \"{}\"; give {} one of its tokens, auto or none", value,
              flag);
}

}  // namespace

Markers choose_markers(const Tokenizer& tokenizer, const std::string& bos, const std::string& eos) {
  Markers markers{named_token(tokenizer, "--bos", bos), named_token(tokenizer, "--eos", eos)};
  if (bos == "auto" && !tokenizer.bos().empty()) {
    if (tokenizer.bos().size() > 1) {
      throw Error("the tokenizer puts {} tokens before a text; give --bos one of them, or none",
                  tokenizer.bos().size());
    }
    markers.bos = tokenizer.bos().front();
  }
  if (eos == "auto") {
    markers.eos = tokenizer.eos();
    if (!markers.eos) {
      throw Error("the tokenizer names no end-of-text token; give --eos TOKEN, or --eos none");
    }
  }
  return markers;
}

std::optional<std::string> doubt_about_eos(const Tokenizer& tokenizer, TokenId eos) {
  constexpr std::array<std::string_view, 10> kEndsOfTurn{
      "<|im_end|>",    "<|eot_id|>", "<|eom_id|>",      "<|eot|>",    "<|end|>",
      "<end_of_turn>", "<turn|>",    "<|end_of_turn|>", "<|return|>", "<|END_OF_TURN_TOKEN|>"};
  const std::string token = tokenizer.token(eos);
  if (std::find(kEndsOfTurn.begin(), kEndsOfTurn.end(), token) == kEndsOfTurn.end()) return {};
  const std::optional<TokenId> better = tokenizer.end_of_text();
  return fmt::format(
      "warning: the tokenizer's EOS, {}, ends a chat turn, as in instruct models; to end documents "
      "of plain text, give --eos {}",
      token, better ? "'" + tokenizer.token(*better) + "'" : "TOKEN");
}

TextDocumentBuilder::TextDocumentBuilder(Encoder& encoder, Markers markers, LengthLimit limit,
                                         uint64_t memory, TokenSink& sink, EndDocument end_document)
    : encoder_(encoder),
      markers_(markers),
      memory_(memory),
      sink_(sink),
      end_document_(std::move(end_document)) {
  if (limit.max) limiter_ = std::make_unique<LengthLimiter>(limit, sink, end_document_);
}

uint64_t TextDocumentBuilder::memory_for(LengthLimit limit) {
  return limit.max ? kMiB + sizeof(TokenId) * *limit.max : 0;
}

TextDocumentBuilder::~TextDocumentBuilder() = default;

bool TextDocumentBuilder::write(const Record& record, Tally& tally) {
  ++tally.records_read;
  tally.replaced_characters += record.replaced;
  if (record.precedes_cut) ++tally.cuts;
  if (record.drop && record.drop != Drop("empty")) {
    tally.drop(*record.drop);
    return false;
  }

  TokenSink& sink = limiter_ ? *limiter_ : sink_;
  if (limiter_) limiter_->begin();
  const uint64_t start = sink.count();
  uint64_t unknown = 0;
  if (markers_.bos && !record.follows_cut) sink.push(*markers_.bos);
  const uint64_t text_start = sink.count();
  try {
    unknown = encoder_.encode(record.text, sink, saturating_sub(memory_, record.memory));
  } catch (const MemoryShortage& shortage) {
    throw MemoryShortage(shortage.what(), record.memory + shortage.needed());
  }
  const bool has_text = sink.count() > text_start;
  const std::optional<TokenId> eos = record.precedes_cut ? std::nullopt : markers_.eos;
  if (eos) sink.push(*eos);

  // A blank first or last piece of a long document still carries that document's marker.
  const bool is_piece = record.follows_cut || record.precedes_cut;
  if (!has_text && !(is_piece && sink.count() > start)) {
    tally.drop(record.drop.value_or(Drop("no_tokens")));
    return false;
  }
  if (limiter_ && limiter_->is_over()) {
    if (limiter_->overlong() == Overlong::drop) {
      tally.drop(Drop("too_long"));
      return false;
    }
    ++(limiter_->overlong() == Overlong::split ? tally.records_split : tally.records_truncated);
  }
  if (limiter_) limiter_->pass_on(eos);
  end_document_();
  tally.unknown_tokens += unknown;
  ++tally.records_written;
  return true;
}

}  // namespace tokenmill
