#include "tokenmill/sample/text_sampler.hpp"

#include "tokenmill/core/error.hpp"
#include "tokenmill/core/numbers.hpp"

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

// The reference encoder of a bare .model adds no BOS, so neither does auto.
Markers choose_markers(const Tokenizer& tokenizer, const std::string& bos, const std::string& eos) {
  Markers markers{named_token(tokenizer, "--bos", bos), named_token(tokenizer, "--eos", eos)};
  if (eos == "auto") {
    markers.eos = tokenizer.eos();
    if (!markers.eos) {
      throw Error("the tokenizer names no end-of-text token; give --eos TOKEN, or --eos none");
    }
  }
  return markers;
}

bool TextSampler::write(const Record& record, TokenSink& sink, Tally& tally) {
  ++tally.records_read;
  if (record.precedes_cut) ++tally.cuts;
  if (record.drop && record.drop != Drop::empty) {
    tally.drop(*record.drop);
    return false;
  }
  if (const uint64_t needed = record.memory + encoder_.memory_for(record.text); needed > memory_) {
    throw MemoryShortage("a text of " + format_size(record.text.size()), needed);
  }

  const uint64_t start = sink.count();
  if (markers_.bos && !record.follows_cut) sink.push(*markers_.bos);
  const uint64_t text_start = sink.count();
  tally.unknown_tokens += encoder_.encode(record.text, sink);
  const bool has_text = sink.count() > text_start;
  if (markers_.eos && !record.precedes_cut) sink.push(*markers_.eos);

  // A blank first or last piece of a long document still carries that document's marker.
  const bool is_piece = record.follows_cut || record.precedes_cut;
  if (!has_text && !(is_piece && sink.count() > start)) {
    tally.drop(record.drop.value_or(Drop::no_tokens));
    return false;
  }
  ++tally.records_written;
  return true;
}

}  // namespace tokenmill
