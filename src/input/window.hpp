#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/numbers.hpp"
#include "core/pages.hpp"
#include "core/task_context.hpp"
#include "core/utf8.hpp"
#include "input/bytes/byte_source.hpp"
#include "input/input_list.hpp"
#include "input/read_hash_log.hpp"

namespace tokenmill {

/// Some bytes of an input's own file.
struct InputRange {
  uint64_t input = 0;
  ByteRange bytes;
};

/// The range of one input that is in memory. It only moves forward, a block at a time, and is
/// addressed by offset in the content: the file itself, or what it unpacks to. At least kPadding
/// bytes can be read past its end.
class Window {
 public:
  /// Small enough that a block is still in the processor's cache when it is parsed.
  static constexpr uint64_t kBlock = 128 * kKiB;
  static constexpr uint64_t kPadding = 64;
  /// A record up to this size needs no share of memory beyond the reader's fixed cost.
  static constexpr uint64_t kOrdinaryRecord = 256 * kKiB;
  /// As `keep`, to let go of everything.
  static constexpr uint64_t kKeepNothing = UINT64_MAX;

  /// `max_kept` is the most that callers will keep before the bytes they ask for. `task` may be
  /// null, and is polled after each read of the file.
  Window(const InputList& inputs, ReadHashLog& log, uint64_t max_kept, TaskContext* task);

  /// Starts at the beginning of a file, whose content is its own bytes.
  void open(uint64_t input);

  /// Starts at the beginning of an archive's member, whose content comes from `source`.
  void open_member(uint64_t input, std::string path, ByteSource source);

  /// Says what will be read next, so that remote inputs are fetched meanwhile. The ranges of each
  /// stream are read in order, and the streams side by side.
  void expect(std::span<const std::vector<InputRange>> streams);

  /// Before the window has moved: the content becomes what `filter` makes of it.
  void add_filter(const std::function<ByteSource(Lookahead&)>& filter);
  [[nodiscard]] bool has_filters() const { return !filters_.empty(); }

  /// Whether the content is not the file's own bytes, and so can only be read from its start.
  [[nodiscard]] bool is_filtered() const { return source_ != nullptr; }

  [[nodiscard]] bool is_member() const { return !member_path_.empty(); }

  /// Whether the content is that of a gzip file, with no other filter.
  [[nodiscard]] bool is_gzip_file() const {
    return !is_member() && filters_.size() == 1 && is_gzip(source_);
  }

  /// For such a file: saves all that another window needs to go on, with the bytes from `keep` on.
  /// False if those are too many.
  bool save(uint64_t keep, Bookmark& mark) const;
  /// The same file must be open.
  void restore(Bookmark& mark);

  /// Says where reading goes on. Behind a filter that must not be before what is held.
  void seek(uint64_t offset);

  /// Reads the file itself, apart from the window.
  void read_at(uint64_t offset, std::span<char> buffer);

  /// Throws if the file has been written to since it was listed.
  void check_unchanged() const;

  [[nodiscard]] uint64_t input() const { return input_; }
  /// Behind a filter it is UINT64_MAX until a read has met the end.
  [[nodiscard]] uint64_t size() const { return size_; }
  /// Where the bytes held end.
  [[nodiscard]] uint64_t end() const { return end_; }
  [[nodiscard]] uint64_t held() const { return end_ - begin_; }
  /// How much of the file the first filter has used.
  [[nodiscard]] uint64_t file_bytes_used() const { return filters_.front()->taken(); }

  /// Why the content ends early, if it does. The first cause counts.
  [[nodiscard]] const std::optional<std::string>& damage() const { return damage_; }
  void mark_damaged(std::string cause);

  /// Reads until `to` is held, and says whether the content has that many bytes. Those before
  /// `keep` may be let go.
  bool reach(uint64_t keep, uint64_t to) {
    while (end_ < to && end_ < size_) read_block(keep);
    return end_ >= to;
  }

  /// The bytes held from `from` on, up to `to`.
  [[nodiscard]] std::string_view view(uint64_t from, uint64_t to = UINT64_MAX) const {
    return {pages_.data() + (from - begin_), std::min(to, end_) - from};
  }

  /// The offset after the byte order marks at `at`, if any. Bytes before it may be let go.
  uint64_t after_boms(uint64_t at) {
    constexpr uint64_t kSize = kByteOrderMark.size();
    while (reach(at, at + 1) && view(at).front() == kByteOrderMark.front() &&
           reach(at, at + kSize) && skip_bom(view(at, at + kSize)).empty()) {
      at += kSize;
    }
    return at;
  }
  /// Up to `count` bytes from the start, before the window has moved.
  std::string_view head(uint64_t count) {
    reach(0, count);
    return view(0, count);
  }

  /// Lets go of the bytes before `keep` and of the pages that a large record touched.
  void shrink(uint64_t keep);

  /// That of the input, or of the member.
  [[nodiscard]] std::string_view path() const {
    return member_path_.empty() ? inputs_.path(input_) : member_path_;
  }

  [[nodiscard]] std::string describe(uint64_t offset) const {
    if (member_path_.empty()) return inputs_.describe({input_, offset});
    return fmt::format("{}, byte {}", member_path_, offset);
  }

  /// Copies the bytes from `offset` on, and lets go of them. Returns how many there were.
  size_t copy(uint64_t offset, std::span<char> buffer);

 private:
  void start(uint64_t input);
  void read_unlogged(uint64_t offset, std::span<char> buffer);
  ByteSource file_from(uint64_t offset);
  const std::shared_ptr<ReadAhead>& read_ahead();
  void drop_before(uint64_t keep);
  void read_block(uint64_t keep);
  size_t read_file_from(uint64_t offset, std::span<char> buffer);

  const InputList& inputs_;
  ReadHashLog& log_;
  TaskContext* task_;
  Pages pages_;
  std::shared_ptr<ReadAhead> read_ahead_;  // Made for the first remote input.
  std::optional<File> file_;
  const char* kept_ = nullptr;  // In its place, for one of the SmallFiles.
  std::string member_path_;
  std::vector<std::unique_ptr<Lookahead>> filters_;  // What each reads from.
  ByteSource source_;                                // The last of them.
  std::optional<std::string> damage_;
  uint64_t input_ = 0;
  uint64_t size_ = 0;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  uint64_t block_ = 0;
};

}  // namespace tokenmill
