#pragma once

#include <utility>

#include "storage/pending_file.hpp"
#include "storage/write_buffer.hpp"

namespace tokenmill {

/// A PendingFile that is written in order.
class BufferedFile final : public WriteBuffer {
 public:
  explicit BufferedFile(fs::path target) : pending_(std::move(target)) {}

  /// The path under which it is written.
  [[nodiscard]] const fs::path& partial() { return file().path(); }

  void commit() {
    write_held();
    pending_.commit();
  }

 private:
  File& file() override { return pending_.file(); }

  PendingFile pending_;
};

}  // namespace tokenmill
