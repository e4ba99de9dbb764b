#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/pages.hpp"

namespace tokenmill {

/// The memory that encoding one text may take, beyond the encoder's fixed part.
struct ScratchBudget {
  uint64_t limit = 0;
  uint64_t used = 0;
};

/// A growable buffer that is charged to a ScratchBudget. Throws MemoryShortage if that runs out.
class Scratch {
 public:
  explicit Scratch(ScratchBudget& budget) : budget_(budget) {}

  [[nodiscard]] std::string_view text() const { return {pages_.data(), size_}; }
  [[nodiscard]] bool holds(std::string_view part) const;
  void clear() { size_ = 0; }

  /// Returns space for `count` more values after the content. The content may move.
  template <class T = char>
  T* reserve(size_t count) {
    if (size_ + count * sizeof(T) > pages_.size()) grow(size_ + count * sizeof(T));
    return reinterpret_cast<T*>(pages_.data() + size_);
  }

  /// Extends the content up to `end`, which points into the space last reserved.
  void keep(const char* end) { size_ = static_cast<size_t>(end - pages_.data()); }

  void append(std::string_view text) {
    if (!text.empty()) std::memcpy(reserve(text.size()), text.data(), text.size());
    size_ += text.size();
  }

  /// Clears the buffer and returns its memory to the budget.
  void release();

 private:
  static constexpr size_t kFree = size_t{32} * 1024;

  void grow(size_t bytes);

  ScratchBudget& budget_;
  Pages pages_{kFree};
  size_t size_ = 0;
};

}  // namespace tokenmill
