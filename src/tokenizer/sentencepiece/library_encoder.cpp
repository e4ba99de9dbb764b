#include "sentencepiece/library_encoder.hpp"

#include <algorithm>

#include "tokenmill/core/error.hpp"
#include "tokenmill/core/numbers.hpp"
#include "tokenmill/core/pages.hpp"

namespace tokenmill {

uint64_t LibraryEncoder::encode(std::string_view text, TokenSink& sink) {
  std::vector<int> ids;
  if (const auto status = library_.Encode({text.data(), text.size()}, &ids); !status.ok()) {
    throw Error("libsentencepiece cannot encode a record ({}); check the model", status.ToString());
  }
  for (const int id : ids) sink.push(static_cast<TokenId>(id));
  if (ids.size() > 4 * kKiB || text.size() > 16 * kKiB) trim_heap();
  return static_cast<uint64_t>(std::count(ids.begin(), ids.end(), library_.unk_id()));
}

// Normalization can make a character eleven times as long, so the text's own size is no bound.
uint64_t LibraryEncoder::memory_for(std::string_view text) const {
  uint64_t normalized = 0;
  normalizer_.run(text, [&](std::string_view stretch) { normalized += stretch.size(); });
  return kMemoryPerByte * std::max<uint64_t>(normalized, text.size());
}

}  // namespace tokenmill
