#pragma once

#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include "core/token_sink.hpp"

namespace tokenmill::test {

/// A sink that keeps every id.
class Collector final : public TokenSink {
 public:
  explicit Collector(uint64_t vocab_size) : TokenSink(id_bytes_for(vocab_size)) {}

  /// The ids since the last call.
  std::vector<int> take() {
    drain();
    return std::exchange(ids_, {});
  }

 private:
  void drain() override {
    const std::string_view bytes = held(drained(), count());
    for (size_t at = 0; at < bytes.size(); at += id_bytes()) {
      std::memcpy(&ids_.emplace_back(0), bytes.data() + at, id_bytes());
    }
    discard(count());
  }

  std::vector<int> ids_;
};

}  // namespace tokenmill::test
