#pragma once

#include <memory>
#include <optional>
#include <string>

#include "input/archive/archive_plugin.hpp"
#include "input/bytes/zero_guard.hpp"
#include "input/formats/format_reader.hpp"

namespace tokenmill {

/// Goes through the members of the archive that a window has open. It passes over folders, hidden
/// members and those that --exclude names, and marks the window if the archive is damaged.
class MemberStream {
 public:
  MemberStream(ReadContext& context, bool is_zip);

  /// The member that `take` would give. Null after the last. It ends the reading of the one before.
  const ArchiveEntry* peek();
  ArchiveEntry take() { return std::exchange(next_, std::nullopt).value(); }

  /// As a ByteSource, for the member last taken.
  size_t read(std::span<char> buffer);

  /// "ARCHIVE::MEMBER".
  [[nodiscard]] std::string path_of(std::string_view name) const;

 private:
  std::string_view bytes_at(uint64_t offset);
  std::optional<ArchiveEntry> next_entry();

  ReadContext& context_;
  bool is_zip_;
  std::unique_ptr<Archive> archive_;
  std::optional<ArchiveEntry> next_;
  std::string current_path_;
  ZeroGuard guard_;
  uint64_t base_memory_;
  uint64_t directory_bytes_ = 0;
  uint64_t steps_back_ = 0;
  bool is_past_directory_ = false;
  bool is_excluded_ = false;
  bool has_ended_ = false;
};

}  // namespace tokenmill
