#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/numbers.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

/// The bytes that each id stands for. It is all that `curate` keeps of a tokenizer.
class TokenTexts {
 public:
  explicit TokenTexts(const Tokenizer& tokenizer) {
    tokenizer.for_each_token_text([&](std::string_view text) {
      bytes_ += text;
      starts_.push_back(narrow<uint32_t>(bytes_.size()));
    });
  }

  [[nodiscard]] size_t size() const { return starts_.size() - 1; }

  /// Empty for an id that is not in the vocabulary.
  std::string_view operator[](uint64_t id) const {
    if (id >= size()) return {};
    return std::string_view(bytes_).substr(starts_[id], starts_[id + 1] - starts_[id]);
  }

 private:
  std::string bytes_;
  std::vector<uint32_t> starts_{0};
};

}  // namespace tokenmill
