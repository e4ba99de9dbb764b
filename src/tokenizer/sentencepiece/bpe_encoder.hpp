#pragma once

#include <cstddef>
#include <memory>

#include "sentencepiece/bpe_vocabulary.hpp"
#include "sentencepiece/normalizer.hpp"
#include "tokenmill/tokenizer/encoder.hpp"

namespace tokenmill {

/// The tuned encoder: normalize, cut, look up, and merge what the cache lacks. It works on a fixed
/// window of text, so its time is linear and its memory constant whatever the text.
std::unique_ptr<Encoder> make_bpe_encoder(const Normalizer& normalizer,
                                          const BpeVocabulary& vocabulary, CutKernel kernel,
                                          size_t id_bytes, size_t cache_bytes);

}  // namespace tokenmill
