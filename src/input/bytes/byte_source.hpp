#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "input/bookmark.hpp"

namespace tokenmill {

/// Why the rest of a file cannot be read. It names no file and gives no advice.
class DamagedInput : public Error {
 public:
  using Error::Error;
};

/// Puts some bytes into a buffer of at least 4 KiB and returns their number, which is zero only at
/// the end. It throws DamagedInput only when it has given all that came before the damage.
using ByteSource = std::function<size_t(std::span<char>)>;

/// A source whose next bytes can be looked at before they are taken.
class Lookahead {
 public:
  static constexpr size_t kMaxWanted = size_t{96} * 1024;

  /// `taken` bytes came before those of the source.
  explicit Lookahead(ByteSource source, uint64_t taken = 0)
      : source_(std::move(source)), fetched_(taken) {}

  /// At least `wanted` bytes, unless the source ends first.
  std::span<char> peek(size_t wanted = 1);
  void take(size_t count) { begin_ += count; }

  /// As a ByteSource.
  size_t read(std::span<char> out);

  /// How many bytes have been taken.
  [[nodiscard]] uint64_t taken() const { return fetched_ - (end_ - begin_); }

 private:
  ByteSource source_;
  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(2 * kMaxWanted);
  size_t begin_ = 0;
  size_t end_ = 0;
  uint64_t fetched_;
};

/// The name of the compression that a file starts with, or nothing.
std::string_view compression_of(std::string_view head);

/// Is told how much memory a decompressor is about to use, and may throw.
using Claim = std::function<void(uint64_t bytes)>;

/// Unpacks every member or frame, and checks their checksums. `packed` must outlive the source.
ByteSource decompress(std::string_view compression, Lookahead& packed, Claim claim);

/// Whether `decompress` made this source for gzip. Only that library's state can be copied.
bool is_gzip(const ByteSource& source);
void save_gzip(const ByteSource& source, Bookmark& mark);
/// `packed` must go on with the first byte that the saved source had not taken.
ByteSource restore_gzip(Lookahead& packed, Bookmark& mark);

/// Turns another encoding into UTF-8. Each sequence that is invalid in it becomes the byte 0xFF.
ByteSource transcode(const std::string& encoding, Lookahead& encoded);

/// What each byte is in UTF-8, if the encoding has one byte a character and agrees with ASCII.
/// Otherwise it is empty.
std::vector<std::string> single_byte_table(const std::string& encoding);

}  // namespace tokenmill
