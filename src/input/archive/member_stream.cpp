#include "input/archive/member_stream.hpp"

#include <stdexcept>

#include "core/member_path.hpp"
#include "input/plugins.hpp"

namespace tokenmill {
namespace {

constexpr size_t kMaxNameBytes = 4096;
// An entry of a zip's directory takes at least 47 bytes, and libarchive holds about 180 for it.
constexpr uint64_t kMemoryPerDirectoryByte = 4;
// That of LZMA, xz and zstd at their highest usual levels.
constexpr uint64_t kLargeWindow = 68 * kMiB;

std::string fault_of(const std::domain_error& error) {
  return printable(trimmed(std::string_view(error.what()).substr(0, 200)));
}

}  // namespace

MemberStream::MemberStream(ReadContext& context, bool is_zip)
    : context_(context),
      is_zip_(is_zip),
      current_path_(context.window.path()),
      base_memory_(context.memory.for_file()),
      is_past_directory_(!is_zip) {}

std::string MemberStream::path_of(std::string_view name) const {
  return fmt::format("{}{}{}", context_.window.path(), kBeforeMember, name);
}

// Past a zip's directory it reads on and never jumps ahead, so that all that was read stays one
// extent.
std::string_view MemberStream::bytes_at(uint64_t offset) {
  constexpr uint64_t kMaxStepsBack = 1000;
  Window& window = context_.window;
  if (is_past_directory_ && offset < window.end() - window.held() &&
      ++steps_back_ > kMaxStepsBack) {
    throw std::domain_error("its members overlap");
  }
  if (!is_past_directory_ || offset < window.end()) window.seek(offset);
  if (!window.reach(offset, offset + 1)) return {};
  const std::string_view bytes = window.view(offset);
  if (!is_past_directory_) {
    directory_bytes_ += bytes.size();
    const uint64_t needed = base_memory_ + kMemoryPerDirectoryByte * directory_bytes_;
    // The limit that is named allows for the rest of the directory, which ends with the file.
    const bool fits = needed <= context_.memory.share();
    context_.memory.take_for_file(
        needed + (fits ? 0 : kMemoryPerDirectoryByte * (window.size() - offset)),
        current_path_ + ": its directory");
  }
  if (window.is_filtered() && !is_excluded_) guard_.check(bytes, current_path_);
  return bytes;
}

std::optional<ArchiveEntry> MemberStream::next_entry() {
  Window& window = context_.window;
  if (!archive_) {
    static const auto open = reinterpret_cast<OpenArchive>(load_input_plugin(
        InputPlugin::archive, "tokenmill_open_archive", current_path_ + " is an archive"));
    open({is_zip_ ? std::optional(window.size()) : std::nullopt,
          [this](uint64_t offset) { return bytes_at(offset); }},
         archive_);
  }
  std::optional<ArchiveEntry> entry = archive_->next();
  if (!std::exchange(is_past_directory_, true)) {
    base_memory_ = context_.memory.for_file();
    if (context_.reads_ahead()) {
      window.expect(
          std::array{std::vector{InputRange{window.input(), {window.end(), UINT64_MAX}}}});
    }
  }
  if (entry && entry->name.size() > kMaxNameBytes) {
    throw std::domain_error(fmt::format("a member's name has over {} bytes", kMaxNameBytes));
  }
  return entry;
}

const ArchiveEntry* MemberStream::peek() {
  while (!next_ && !has_ended_) {
    try {
      next_ = next_entry();
    } catch (const std::domain_error& error) {
      context_.window.mark_damaged(fault_of(error));
    }
    has_ended_ = !next_;
    if (has_ended_) break;
    std::string& name = next_->name;
    while (name.starts_with("./")) name.erase(0, 2);
    current_path_ = path_of(name);
    is_excluded_ = context_.options.selection.excludes(name);
    if (is_excluded_ || next_->kind == ArchiveEntry::Kind::folder || is_hidden_path(name)) {
      next_.reset();
    } else if (next_->is_encrypted) {
      throw Error(
          "{} is encrypted; unpack the archive with its password, or leave the member out with "
          "--exclude",
          current_path_);
    } else if (next_->has_large_window) {
      context_.memory.take_for_file(base_memory_ + kLargeWindow,
                                    current_path_ + ": its compression");
    }
  }
  return next_ ? &*next_ : nullptr;
}

size_t MemberStream::read(std::span<char> buffer) {
  try {
    return archive_->read(buffer);
  } catch (const std::domain_error& error) {
    throw DamagedInput("{}", fault_of(error));
  }
}

}  // namespace tokenmill
