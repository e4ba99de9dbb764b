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

/// The mutable state of one encoder. The tokenizer's components are immutable and borrow this.
struct Workspace {
  explicit Workspace(const Kernels& chosen) : kernels(chosen) {}

  Kernels kernels;
  ScratchBudget budget;
  /// Temporary space for any component, valid until that component returns.
  Scratch spare{budget};
  Merger merger;
  /// The score of the best path so far, for a model whose choices depend on it.
  float score = 0;
};

/// A bounded buffer for the ids of one word. When full it calls `when_full`, which must clear it or
/// throw.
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
