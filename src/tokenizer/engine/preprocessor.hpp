#pragma once

#include <array>
#include <deque>
#include <string_view>

#include "tokenizer/spec.hpp"

namespace tokenmill {

/// Runs a spec's normalizers and pre-tokenizer stages, and owns their output buffers.
class Preprocessor {
 public:
  Preprocessor(const TokenizerSpec& spec, Workspace& work);

  /// The result is valid until the next call.
  std::string_view normalize(std::string_view text);

  /// Runs the stages [first, last) on `text` and calls `visit` with each resulting word.
  template <class Visit>
  void run_stages(size_t first, size_t last, std::string_view text, bool at_start, Visit&& visit) {
    for (; first < last && spec_.stages[first].rewrite; ++first) {
      const Stage& stage = spec_.stages[first];
      if (stage.at_start_only && !at_start) continue;
      rewritten_[first].clear();
      text = stage.rewrite->apply(text, rewritten_[first], work_);
      if (text.empty()) return;
    }
    if (first == last) return visit(text);
    spec_.stages[first].split(text, work_, [&](std::string_view part) {
      run_stages(first + 1, last, part, false, visit);
    });
  }

  /// The spec's raw or normalized added tokens, in the form in which they are matched.
  std::vector<AddedToken> added_tokens(bool normalized);

  /// Estimates the buffer memory for a text by normalizing it in slices.
  uint64_t memory_for(std::string_view text);

  /// How many buffers may hold a whole text at once.
  static uint64_t copies(const TokenizerSpec& spec);

  void release();

 private:
  const TokenizerSpec& spec_;
  Workspace& work_;
  std::array<Scratch, 2> normalized_;
  std::deque<Scratch> rewritten_;  // One for each stage.
  size_t longest_normalized_ = 0;
};

}  // namespace tokenmill
