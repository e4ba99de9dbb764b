#include "tokenizer/engine/engine.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "tokenizer/engine/chunk_encoder.hpp"
#include "tokenizer/engine/preparer.hpp"

namespace tokenmill {
namespace {

std::vector<AddedToken> tokens_to_find(const TokenizerSpec& spec, bool normalized) {
  Workspace work(kernels_for(Kernel::portable));
  work.allowance.limit = UINT64_MAX;
  return Preparer(spec, work).added_tokens(normalized);
}

std::optional<Program::LateTokens> late_tokens_of(const TokenizerSpec& spec) {
  if (!spec.has_tokens_within_chunks) return {};
  std::vector<AddedToken> layout;
  std::vector<AddedToken> obstacles{{std::string(kSpaceMark)}};
  for (const AddedToken& token : spec.added()) {
    (token.is_layout() ? layout : obstacles).push_back({token.text, token.id});
  }
  return Program::LateTokens{{std::move(layout), false}, {std::move(obstacles), false}};
}

template <class Id>
class Engine final : public Encoder {
 public:
  Engine(const Program& program, const EncoderOptions& options)
      : program_(program),
        spec_(program.spec),
        work_(kernels_for(options.kernel.value_or(supported_kernels().back()))),
        preparer_(spec_, work_),
        late_(program.late_tokens && !options.plain ? &*program.late_tokens : nullptr),
        chunks_(spec_, late_ != nullptr ? &late_->layout : nullptr, preparer_, work_, options) {}

  using Encoder::encode;
  uint64_t encode(std::string_view text, Edges edges, TokenSink& sink, uint64_t memory) override {
    if (edges.strips_start) text.remove_prefix(leading_run(text, program_.raw_tokens.white()));
    if (edges.strips_end) text.remove_suffix(trailing_run(text, program_.raw_tokens.white()));
    work_.allowance.limit = memory;
    chunks_.begin(sink);
    uint64_t unknowns = 0;
    try {
      encode_text(text, !edges.follows_token);
      unknowns = chunks_.end();
    } catch (const MemoryShortage& shortage) {
      // What failed may have been the first of several buffers, and only begun.
      preparer_.release();
      work_.allowance.limit = UINT64_MAX;
      const uint64_t needed = shortage.needed() + preparer_.memory_for(text);
      preparer_.release();
      throw MemoryShortage("a text of " + format_size(text.size()), needed + needed / 8);
    }
    if (work_.allowance.used > 0) preparer_.release();
    return unknowns;
  }

 private:
  void encode_text(std::string_view text, bool at_start) {
    if (late_ != nullptr && !late_->obstacles.occurs_in(text, work_.kernels))
      return chunks_.encode(text);
    const auto on_token = [&](TokenId id) {
      chunks_.push(id);
      at_start = false;
    };
    const auto on_normalized = [&](std::string_view piece) {
      preparer_.run_stages(0, spec_.first_cached_stage, piece, at_start,
                           [&](std::string_view word) { chunks_.encode(word); });
    };
    const auto on_raw = [&](std::string_view piece) {
      program_.normalized_tokens.split(preparer_.normalize(piece), work_.kernels, on_normalized,
                                       on_token);
    };
    program_.raw_tokens.split(text, work_.kernels, on_raw, on_token);
  }

  const Program& program_;
  const TokenizerSpec& spec_;
  Workspace work_;
  Preparer preparer_;
  const Program::LateTokens* late_;
  ChunkEncoder<Id> chunks_;
};

}  // namespace

Program::Program(const TokenizerSpec& finished, bool parse_special)
    : spec(finished),
      raw_tokens(tokens_to_find(finished, false), parse_special),
      normalized_tokens(tokens_to_find(finished, true), parse_special),
      late_tokens(late_tokens_of(finished)) {}

std::unique_ptr<Encoder> make_engine(const Program& program, const EncoderOptions& options) {
  if (id_bytes_for(program.spec.vocab_size()) == sizeof(uint16_t)) {
    return std::make_unique<Engine<uint16_t>>(program, options);
  }
  return std::make_unique<Engine<uint32_t>>(program, options);
}

}  // namespace tokenmill
