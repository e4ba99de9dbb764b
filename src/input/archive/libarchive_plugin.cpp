#include <archive.h>
#include <archive_entry.h>

#include <cstdio>
#include <exception>
#include <stdexcept>
#include <utility>

#include "core/unicode_locale.hpp"
#include "input/archive/archive_plugin.hpp"

namespace tokenmill {
namespace {

class LibArchive final : public Archive {
 public:
  explicit LibArchive(ArchiveHost host) : host_(std::move(host)) {
    if (!archive_) throw std::bad_alloc();
    if (host_.zip_size) {
      archive_read_support_format_zip_seekable(archive_.get());
      archive_read_set_seek_callback(archive_.get(), seek);
    } else {
      archive_read_support_format_tar(archive_.get());
      // Otherwise all after the first end marker would be lost in silence.
      archive_read_set_options(archive_.get(), "tar:read_concatenated_archives");
    }
    const int status = archive_read_open(archive_.get(), this, nullptr, fill, nullptr);
    if (!thrown_ && status != ARCHIVE_OK && host_.zip_size) {
      throw std::domain_error(
          "it has no directory at its end, so it is cut short or is part of a split zip");
    }
    check(status == ARCHIVE_OK);
  }

  std::optional<ArchiveEntry> next() override {
    if (std::exchange(has_entry_, true))
      check(archive_read_data_skip(archive_.get()) == ARCHIVE_OK);
    const uint64_t last_end = position();
    archive_entry* entry = nullptr;
    // Names are converted to the thread's locale.
    const locale_t before = ::uselocale(unicode_locale());
    const int status = archive_read_next_header(archive_.get(), &entry);
    const bool has_header = status == ARCHIVE_OK || status == ARCHIVE_WARN;
    const char* const name = has_header ? archive_entry_pathname(entry) : nullptr;
    ::uselocale(before);
    check(name != nullptr || status == ARCHIVE_EOF);
    if (name != nullptr) return describe(entry, name);
    constexpr uint64_t kEndMarker = 512;
    if (host_.zip_size || at_ >= last_end + kEndMarker) return {};
    throw std::domain_error("it has no end marker, so it is cut short");
  }

  size_t read(std::span<char> buffer) override {
    const la_ssize_t count = archive_read_data(archive_.get(), buffer.data(), buffer.size());
    check(count >= 0);
    return static_cast<size_t>(count);
  }

 private:
  [[nodiscard]] uint64_t position() const {
    return static_cast<uint64_t>(archive_filter_bytes(archive_.get(), 0));
  }

  ArchiveEntry describe(archive_entry* entry, const char* name) const {
    ArchiveEntry described;
    described.name = name;
    described.size = static_cast<uint64_t>(std::max<la_int64_t>(archive_entry_size(entry), 0));
    if (archive_entry_filetype(entry) == AE_IFDIR) described.kind = ArchiveEntry::Kind::folder;
    if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr) {
      described.kind = ArchiveEntry::Kind::file;
    }
    const std::string_view format = archive_format_name(archive_.get());
    const bool is_stored = !host_.zip_size || format.ends_with("(uncompressed)");
    if (is_stored && archive_entry_sparse_count(entry) == 0) described.offset = position();
    described.has_large_window = !is_stored && !format.ends_with("(deflation)");
    described.is_encrypted = archive_entry_is_encrypted(entry) != 0;
    return described;
  }

  // What a callback threw, such as a failed read, always wins over what the library makes of it.
  void check(bool is_ok) {
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
    if (is_ok) return;
    const char* const text = archive_error_string(archive_.get());
    throw std::domain_error(text != nullptr ? text : "it is cut short");
  }

  static la_ssize_t fill(archive* /*archive*/, void* data, const void** bytes) {
    auto& self = *static_cast<LibArchive*>(data);
    try {
      const std::string_view block = self.host_.read(self.at_);
      self.at_ += block.size();
      *bytes = block.data();
      return static_cast<la_ssize_t>(block.size());
    } catch (...) {
      self.thrown_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t seek(archive* /*archive*/, void* data, la_int64_t offset, int whence) {
    auto& self = *static_cast<LibArchive*>(data);
    const uint64_t size = self.host_.zip_size.value();
    uint64_t target = static_cast<uint64_t>(offset);
    if (whence != SEEK_SET) target += whence == SEEK_END ? size : self.at_;
    if (target > size) return ARCHIVE_FATAL;
    return static_cast<la_int64_t>(self.at_ = target);
  }

  ArchiveHost host_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(),
                                                                  archive_read_free};
  uint64_t at_ = 0;
  bool has_entry_ = false;
  std::exception_ptr thrown_ = nullptr;
};

}  // namespace
}  // namespace tokenmill

extern "C" void tokenmill_open_archive(const tokenmill::ArchiveHost& host,
                                       std::unique_ptr<tokenmill::Archive>& archive) {
  archive = std::make_unique<tokenmill::LibArchive>(host);
}
