#include "input/bytes/zlib_stream.hpp"

#include <isa-l/igzip_lib.h>

#include <cstdint>
#include <memory>

#include "core/numbers.hpp"

namespace tokenmill {

std::string inflate_start(std::string stream, size_t max_bytes) {
  std::string text(max_bytes, '\0');
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_ZLIB;
  state->next_in = reinterpret_cast<uint8_t*>(stream.data());
  state->avail_in = narrow<uint32_t>(stream.size());
  state->next_out = reinterpret_cast<uint8_t*>(text.data());
  state->avail_out = narrow<uint32_t>(text.size());
  isal_inflate(state.get());
  text.resize(text.size() - state->avail_out);
  return text;
}

}  // namespace tokenmill
