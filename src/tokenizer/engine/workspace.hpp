#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "core/token_sink.hpp"
#include "tokenizer/engine/scratch.hpp"
#include "tokenizer/model/merger.hpp"
#include "tokenizer/simd/kernels.hpp"

namespace tokenmill {

/// What changes while a text is encoded. The parts of a tokenizer are constant, and borrow this.
struct Workspace {
  explicit Workspace(const Kernels& chosen) : kernels(chosen) {}

  Kernels kernels;
  Allowance allowance;
  /// For any part, until it returns.
  Scratch spare{allowance};
  Merger merger;
  /// The score of the best path so far, for a model whose choices depend on it.
  float score = 0;
};

/// The ids of one word. When it is full, it calls its owner, who must clear it or throw.
class IdList {
 public:
  static constexpr size_t kCapacity = TokenSink::kMaxReserved;

  explicit IdList(std::function<void()> when_full) : when_full_(std::move(when_full)) {}

  void push(TokenId id) {
    if (size_ == kCapacity) when_full_();
    ids_[size_++] = id;
  }

  [[nodiscard]] std::span<const TokenId> ids() const { return {ids_.data(), size_}; }
  void clear() { size_ = 0; }

 private:
  std::function<void()> when_full_;
  std::vector<TokenId> ids_ = std::vector<TokenId>(kCapacity);
  size_t size_ = 0;
};

}  // namespace tokenmill
