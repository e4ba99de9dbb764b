#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "tokenizer/simd/kernels.hpp"
#include "tokenizer/split/stage.hpp"
#include "tokenizer/split/wide_cuts.hpp"

namespace tokenmill {

/// Finds positions where text can be cut into chunks that encode the same alone as in context. A
/// cutter may miss positions: that costs speed but never changes ids.
class Cutter {
 public:
  virtual ~Cutter() = default;

  /// Has the contract of the cut functions in Kernels.
  virtual size_t cut(const Kernels& kernels, const char* text, size_t size,
                     uint16_t* cuts) const = 0;

  /// True only for a chunk that the stages would leave as it is. It spares most misses the pattern.
  [[nodiscard]] virtual bool is_one_word(std::string_view /*chunk*/) const { return false; }

  /// Makes it cut there too, if it is the cutter of a pattern.
  virtual void add_cuts(WideCuts&& /*cuts*/) {}
};

using CutterPtr = std::unique_ptr<Cutter>;

/// A cutter for text that enters these stages, the first of which splits. Null if there is none.
CutterPtr cutter_for(std::span<const Stage> stages);

/// Whether those stages give the same words when a run of letters is cut, but for that run.
bool may_cut_letters(std::span<const Stage> stages);

}  // namespace tokenmill
