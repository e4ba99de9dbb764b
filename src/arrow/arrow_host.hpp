#pragma once

// Arrow's memory and reads, routed through the program.

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>

#include <algorithm>
#include <exception>
#include <stdexcept>
#include <utility>

#include "input/columnar/arrow_plugin.hpp"

namespace tokenmill {

// Arrow expects a status from its callbacks, so the host's exception waits here meanwhile.
struct Calls {
  explicit Calls(ParquetHost given) : host(std::move(given)) {}

  template <class Call>
  arrow::Status run(Call call) {
    try {
      call();
      return arrow::Status::OK();
    } catch (...) {
      thrown = std::current_exception();
      return arrow::Status::Cancelled("");
    }
  }

  /// What a callback threw, such as a failed read, always wins over what Arrow makes of it.
  template <class Call>
  void guarded(Call call) {
    try {
      call();
    } catch (const std::invalid_argument&) {
      if (!thrown) throw;
    } catch (const std::exception& error) {
      if (!thrown) throw std::domain_error(error.what());
    }
    if (thrown) std::rethrow_exception(std::exchange(thrown, nullptr));
  }

  ParquetHost host;
  std::exception_ptr thrown = nullptr;
};

class ClaimingPool final : public arrow::ProxyMemoryPool {
 public:
  explicit ClaimingPool(Calls& calls)
      : ProxyMemoryPool(arrow::system_memory_pool()), calls_(calls) {}

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    ARROW_RETURN_NOT_OK(claim(size));
    return ProxyMemoryPool::Allocate(size, alignment, out);
  }

  arrow::Status Reallocate(int64_t from, int64_t to, int64_t alignment, uint8_t** data) override {
    ARROW_RETURN_NOT_OK(claim(to));
    return ProxyMemoryPool::Reallocate(from, to, alignment, data);
  }

  arrow::Status claim(int64_t more) {
    return calls_.run(
        [&] { calls_.host.claim(static_cast<uint64_t>(outside + bytes_allocated() + more)); });
  }

  int64_t outside = 0;  // What Arrow takes from the heap itself.

 private:
  Calls& calls_;
};

class HostFile final : public arrow::io::RandomAccessFile {
 public:
  HostFile(Calls& calls, arrow::MemoryPool& pool) : calls_(calls), pool_(pool) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return at_; }
  arrow::Result<int64_t> GetSize() override { return size(); }

  arrow::Status Seek(int64_t offset) override {
    if (offset < 0 || offset > size()) return arrow::Status::IOError("an offset lies outside it");
    at_ = offset;
    return arrow::Status::OK();
  }

  arrow::Result<int64_t> Read(int64_t wanted, void* out) override {
    const int64_t count = std::clamp<int64_t>(wanted, 0, size() - at_);
    ARROW_RETURN_NOT_OK(calls_.run([&] {
      calls_.host.read(static_cast<uint64_t>(at_),
                       {static_cast<char*>(out), static_cast<size_t>(count)});
    }));
    at_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t wanted) override {
    const int64_t count = std::clamp<int64_t>(wanted, 0, size() - at_);
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer,
                          arrow::AllocateBuffer(count, &pool_));
    ARROW_RETURN_NOT_OK(Read(count, buffer->mutable_data()));
    return buffer;
  }

 private:
  [[nodiscard]] int64_t size() const { return static_cast<int64_t>(calls_.host.file_size); }

  Calls& calls_;
  arrow::MemoryPool& pool_;
  int64_t at_ = 0;
};

}  // namespace tokenmill
