// Linked into a copy of the program in place of Tokenizer::make_encoder. It writes one id for each
// four bytes, so that the benchmark can time all of a job but the encoding.

#include <memory>

#include "tokenizer/tokenizer.hpp"

namespace tokenmill {
namespace {

class NoEncoder final : public Encoder {
 public:
  using Encoder::encode;
  uint64_t encode(std::string_view text, Edges /*edges*/, TokenSink& sink,
                  uint64_t /*memory*/) override {
    sink.append(text.substr(0, text.size() / 4 * sink.id_bytes()));
    return 0;
  }
};

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): the linker calls it.
std::unique_ptr<Encoder> make_no_encoder(
    const Tokenizer* tokenizer, const EncoderOptions& options) asm("__wrap_" TOKENMILL_REPLACED);

std::unique_ptr<Encoder> make_no_encoder(const Tokenizer* /*tokenizer*/,
                                         const EncoderOptions& /*options*/) {
  return std::make_unique<NoEncoder>();
}
// NOLINTEND(misc-use-internal-linkage)

}  // namespace tokenmill
