#include "tokenizer/engine/engine.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "tokenizer/engine/chunk_encoder.hpp"
#include "tokenizer/engine/preprocessor.hpp"

namespace tokenmill {
namespace {

std::vector<AddedToken> tokens_to_find(const TokenizerSpec& spec, bool normalized) {
  Workspace work(kernels_for(Kernel::portable));
  work.budget.limit = UINT64_MAX;
  return Preprocessor(spec, work).added_tokens(normalized);
}

std::optional<CompiledSpec::InChunkTokens> in_chunk_tokens_of(const TokenizerSpec& spec) {
  if (!spec.has_tokens_within_chunks) return {};
  std::vector<AddedToken> breaks_and_tabs;
  std::vector<AddedToken> blockers{{std::string(kMetaspace)}};
  for (const AddedToken& token : spec.added()) {
    (token.is_breaks_and_tabs() ? breaks_and_tabs : blockers).push_back({token.text, token.id});
  }
  return CompiledSpec::InChunkTokens{{std::move(breaks_and_tabs), false},
                                     {std::move(blockers), false}};
}

template <class Id>
class Engine final : public Encoder {
 public:
  Engine(const CompiledSpec& compiled, const EncoderOptions& options)
      : compiled_(compiled),
        spec_(compiled.spec),
        work_(kernels_for(options.kernel.value_or(supported_kernels().back()))),
        preprocessor_(spec_, work_),
        in_chunk_(compiled.in_chunk_tokens && !options.plain ? &*compiled.in_chunk_tokens
                                                             : nullptr),
        chunks_(spec_, in_chunk_ != nullptr ? &in_chunk_->breaks_and_tabs : nullptr, preprocessor_,
                work_, options) {}

  using Encoder::encode;
  uint64_t encode(std::string_view text, Edges edges, TokenSink& sink, uint64_t memory) override {
    if (edges.strips_start) text.remove_prefix(leading_run(text, compiled_.raw_tokens.white()));
    if (edges.strips_end) text.remove_suffix(trailing_run(text, compiled_.raw_tokens.white()));
    work_.budget.limit = memory;
    chunks_.begin(sink);
    uint64_t unknowns = 0;
    try {
      encode_text(text, !edges.follows_token);
      unknowns = chunks_.end();
    } catch (const MemoryShortage& shortage) {
      // The failed allocation may be only the first of several, so estimate the total.
      preprocessor_.release();
      work_.budget.limit = UINT64_MAX;
      const uint64_t needed = shortage.needed() + preprocessor_.memory_for(text);
      preprocessor_.release();
      throw MemoryShortage("a text of " + format_size(text.size()), needed + needed / 8);
    }
    if (work_.budget.used > 0) preprocessor_.release();
    return unknowns;
  }

 private:
  void encode_text(std::string_view text, bool at_start) {
    if (in_chunk_ != nullptr && !in_chunk_->blockers.occurs_in(text, work_.kernels))
      return chunks_.encode(text);
    const auto on_token = [&](TokenId id) {
      chunks_.push(id);
      at_start = false;
    };
    const auto on_normalized = [&](std::string_view piece) {
      preprocessor_.run_stages(0, spec_.first_cached_stage, piece, at_start,
                               [&](std::string_view word) { chunks_.encode(word); });
    };
    const auto on_raw = [&](std::string_view piece) {
      compiled_.normalized_tokens.split(preprocessor_.normalize(piece), work_.kernels,
                                        on_normalized, on_token);
    };
    compiled_.raw_tokens.split(text, work_.kernels, on_raw, on_token);
  }

  const CompiledSpec& compiled_;
  const TokenizerSpec& spec_;
  Workspace work_;
  Preprocessor preprocessor_;
  const CompiledSpec::InChunkTokens* in_chunk_;
  ChunkEncoder<Id> chunks_;
};

}  // namespace

CompiledSpec::CompiledSpec(const TokenizerSpec& finished, bool parse_special)
    : spec(finished),
      raw_tokens(tokens_to_find(finished, false), parse_special),
      normalized_tokens(tokens_to_find(finished, true), parse_special),
      in_chunk_tokens(in_chunk_tokens_of(finished)) {}

std::unique_ptr<Encoder> make_engine(const CompiledSpec& compiled, const EncoderOptions& options) {
  if (id_bytes_for(compiled.spec.vocab_size()) == sizeof(uint16_t)) {
    return std::make_unique<Engine<uint16_t>>(compiled, options);
  }
  return std::make_unique<Engine<uint32_t>>(compiled, options);
}

}  // namespace tokenmill
