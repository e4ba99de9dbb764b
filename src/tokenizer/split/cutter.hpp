#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "tokenizer/simd/kernels.hpp"
#include "tokenizer/split/stage.hpp"

namespace tokenmill {

/// Finds places where text may be cut into chunks that give the same ids alone as in their context.
/// It need not find them all: a lost cut costs speed, never an id.
class Cutter {
 public:
  virtual ~Cutter() = default;

  /// As the cut kernels do.
  virtual size_t cut(const Kernels& kernels, const char* text, size_t size,
                     uint16_t* cuts) const = 0;
};

using CutterPtr = std::unique_ptr<const Cutter>;

/// For text that goes through these stages, the first of which splits. Null if none is known.
CutterPtr cutter_for(std::span<const Stage> stages);

}  // namespace tokenmill
