#pragma once

#include <cstdint>

#include "storage/write_buffer.hpp"

namespace tokenmill {

/// Writes a range of an existing file, from an offset on.
class BufferedWriter final : public WriteBuffer {
 public:
  BufferedWriter(const fs::path& path, uint64_t offset) : file_(File::update(path, offset)) {
    start_at(offset);
  }

  void close() {
    write_held();
    file_.sync_and_close();
  }

 private:
  File& file() override { return file_; }

  File file_;
};

}  // namespace tokenmill
