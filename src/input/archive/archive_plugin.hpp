#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// The interface of the plugin that holds libarchive. The two share only inline code.

namespace tokenmill {

struct ArchiveHost {
  /// Set for zip, which is read from its directory at the end. A tar is read in order.
  std::optional<uint64_t> zip_size;
  /// Some bytes from an offset on, which last until the next call. None at the end. What it throws
  /// passes through the plugin unchanged.
  std::function<std::string_view(uint64_t offset)> read;
};

struct ArchiveEntry {
  enum class Kind : uint8_t { file, folder, other };

  std::string name;
  Kind kind = Kind::other;
  uint64_t size = 0;
  /// Where the archive has its bytes, if it has them in one piece and as they are.
  std::optional<uint64_t> offset;
  /// Its compression in a zip is none of the usual two, and may take much memory.
  bool has_large_window = false;
  bool is_encrypted = false;
};

/// Its methods throw std::domain_error for damage.
class Archive {
 public:
  virtual ~Archive() = default;

  /// Passes over the rest of the current entry. Unset after the last.
  virtual std::optional<ArchiveEntry> next() = 0;

  /// The next bytes of the current entry. Zero at its end.
  virtual size_t read(std::span<char> buffer) = 0;
};

using OpenArchive = void (*)(const ArchiveHost& host, std::unique_ptr<Archive>& archive);

}  // namespace tokenmill
