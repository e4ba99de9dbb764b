// Any file gives an error, or a tokenizer whose tuned and plain paths agree.

#include "tokenizer/tokenizer.hpp"

#include <cstdlib>

#include "core/error.hpp"
#include "support/collector.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tokenmill;
  const std::string file(reinterpret_cast<const char*>(data), size);
  TokenizerOptions options;
  options.parse_special = size % 2 == 0;
  if (file.starts_with("AA==")) options.tiktoken_pattern = "cl100k_base";
  try {
    const Tokenizer tokenizer(file, "fuzzed", options);
    std::vector<std::vector<int>> results;
    for (const bool plain : {false, true}) {
      EncoderOptions encoder;
      encoder.plain = plain;
      test::Collector sink(tokenizer.vocab_size());
      tokenizer.make_encoder(encoder)->encode("ab ba  a<s>b\n'sé\u0301 12 ▁中 ab", sink, 1U << 24U);
      results.push_back(sink.take());
    }
    if (results[0] != results[1]) std::abort();
    static_cast<void>(tokenizer.decode(std::vector<TokenId>(results[0].begin(), results[0].end())));
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
