#include "core/pages.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <new>

#include "core/numbers.hpp"

namespace tokenmill {

// A huge page must be aligned to its size, which only recent kernels see to by themselves.
Pages::Pages(size_t bytes, Size page_size) {
  const bool huge = page_size == Size::huge;
  const size_t slack = huge ? kHugePage : 0;
  size_ = huge ? round_up(bytes, kHugePage) : bytes;
  void* mapping = ::mmap(nullptr, size_ + slack, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<char*>(mapping);
  if (huge) {
    const size_t before = -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
    data_ += before;
    if (before > 0) ::munmap(mapping, before);
    ::munmap(data_ + size_, slack - before);
  }
  ::madvise(data_, size_, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

Pages::~Pages() { ::munmap(data_, size_); }

void Pages::release_from(size_t offset) {
  const size_t start = round_up(offset, static_cast<uint64_t>(::sysconf(_SC_PAGESIZE)));
  if (start < size_) ::madvise(data_ + start, size_ - start, MADV_DONTNEED);
}

void Pages::resize(size_t bytes) {
  void* mapping = ::mremap(data_, size_, bytes, MREMAP_MAYMOVE);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<char*>(mapping);
  size_ = bytes;
}

void trim_heap() { ::malloc_trim(0); }

}  // namespace tokenmill
