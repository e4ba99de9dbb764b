#include "tokenmill/core/pages.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <new>

#include "tokenmill/core/numbers.hpp"

namespace tokenmill {

Pages::Pages(size_t bytes, Size page_size) : size_(bytes) {
  void* mapping = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<char*>(mapping);
  ::madvise(data_, bytes, page_size == Size::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

Pages::~Pages() { ::munmap(data_, size_); }

void Pages::release_from(size_t offset) {
  const size_t start = round_up(offset, static_cast<uint64_t>(::sysconf(_SC_PAGESIZE)));
  if (start < size_) ::madvise(data_ + start, size_ - start, MADV_DONTNEED);
}

void trim_heap() { ::malloc_trim(0); }

}  // namespace tokenmill
