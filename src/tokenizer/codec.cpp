#include "tokenmill/tokenizer/codec.hpp"

#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

#include "core/error.hpp"
#include "core/utf8.hpp"
#include "tokenizer/dataset_copy.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {
namespace {

TokenizerOptions to_tokenizer_options(const CodecOptions& given) {
  TokenizerOptions options;
  options.parse_special = given.parse_special_tokens;
  options.added_tokens = given.added_tokens;
  for (const std::string& token : options.added_tokens) {
    if (token.empty() || !is_valid_utf8(token)) {
      throw std::invalid_argument("each of added_tokens must be some UTF-8 text");
    }
  }
  options.tiktoken_pattern = given.tiktoken_pattern;
  if (!is_valid_utf8(options.tiktoken_pattern)) {
    throw std::invalid_argument("tiktoken_pattern must be UTF-8");
  }
  if (!given.sentencepiece_version.empty()) {
    const auto scoring = scoring_of_version(given.sentencepiece_version);
    if (!scoring) throw std::invalid_argument("sentencepiece_version must be one such as 0.2.1");
    options.unigram_scoring = *scoring;
  }
  return options;
}

}  // namespace

/// An encoder, with a sink that widens its ids to 32 bits.
class Codec::State final : private TokenSink {
 public:
  explicit State(std::shared_ptr<const Tokenizer> tokenizer)
      : TokenSink(id_bytes_for(tokenizer->vocab_size())), tokenizer_(std::move(tokenizer)) {}

  [[nodiscard]] const std::shared_ptr<const Tokenizer>& tokenizer() const { return tokenizer_; }

  std::vector<uint32_t> encode(std::string_view text) {
    if (!encoder_) encoder_ = tokenizer_->make_encoder({});
    discard(count());  // A call that threw may have left ids behind.
    ids_.clear();
    encoder_->encode(text, *this, kNoLimit);
    drain();
    return std::exchange(ids_, {});
  }

 private:
  // Half the maximum, so that additions cannot overflow.
  static constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max() / 2;

  void drain() override {
    const std::string_view bytes = held(drained(), count());
    size_t next = ids_.size();
    ids_.resize(next + bytes.size() / id_bytes());
    for (size_t at = 0; at < bytes.size(); at += id_bytes()) {
      std::memcpy(&ids_[next++], bytes.data() + at, id_bytes());
    }
    discard(count());
  }

  std::shared_ptr<const Tokenizer> tokenizer_;
  std::unique_ptr<Encoder> encoder_;  // Created lazily: decoding does not need it.
  std::vector<uint32_t> ids_;
};

Codec::Codec(const fs::path& path, const CodecOptions& options)
    : state_(std::make_unique<State>(std::make_shared<Tokenizer>(
          TokenizerSource::find(path, rules_for_decoding(path)), to_tokenizer_options(options)))) {}

Codec::Codec(const Codec& other) : state_(std::make_unique<State>(other.state_->tokenizer())) {}

Codec::Codec(Codec&& other) noexcept = default;

Codec& Codec::operator=(Codec other) noexcept {
  state_ = std::move(other.state_);
  return *this;
}

Codec::~Codec() = default;

std::vector<uint32_t> Codec::encode(std::string_view text) {
  if (!is_valid_utf8(text)) {
    throw std::invalid_argument(
        fmt::format("the text is not UTF-8 at byte {}", valid_utf8_prefix(text)));
  }
  return state_->encode(text);
}

std::string Codec::decode(std::span<const uint32_t> ids, SpecialTokens special) const {
  const uint64_t size = vocab_size();
  for (const uint32_t id : ids) {
    if (id < size) continue;
    throw std::out_of_range(fmt::format(
        "id {} is not in a vocabulary of {}; name the tokens that were added in added_tokens", id,
        size));
  }
  return state_->tokenizer()->decode(ids, special == SpecialTokens::keep);
}

uint64_t Codec::vocab_size() const { return state_->tokenizer()->vocab_size(); }

std::optional<uint32_t> Codec::id_of(std::string_view token) const {
  return state_->tokenizer()->find(token);
}

std::optional<uint32_t> Codec::bos_id() const { return state_->tokenizer()->begin_of_text(); }

std::optional<uint32_t> Codec::eos_id() const { return state_->tokenizer()->eos(); }

}  // namespace tokenmill
