#pragma once

#include <cstddef>

namespace tokenmill {

/// Zeroed memory straight from the kernel. A page is resident from its first touch until it is
/// released, which the heap does not promise and the memory limit needs.
class Pages {
 public:
  enum class Size { small, huge };
  static constexpr size_t kHugePage = size_t{2} << 20U;

  /// With huge pages, `bytes` is rounded up to a whole number of them.
  explicit Pages(size_t bytes, Size page_size = Size::small);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }

  /// Gives back the whole pages at and after `offset`. They read as zeros afterwards.
  void release_from(size_t offset);

  /// Keeps the content, but may move it. For small pages only.
  void resize(size_t bytes);

 private:
  char* data_;
  size_t size_;
};

/// Gives the heap's free pages back to the kernel.
void trim_heap();

}  // namespace tokenmill
