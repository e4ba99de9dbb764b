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

  /// Before the window has moved: the content becomes what `filter` makes of it.
  void add_filter(const std::function<ByteSource(Lookahead&)>& filter);
  [[nodiscard]] bool is_filtered() const { return !filters_.empty(); }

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

  [[nodiscard]] std::string describe(uint64_t offset) const {
    return inputs_.describe({input_, offset});
  }

 private:
  void drop_before(uint64_t keep);
  void read_block(uint64_t keep);
  size_t read_file_from(uint64_t offset, std::span<char> buffer);

  const InputList& inputs_;
  ReadHashLog& log_;
  TaskContext* task_;
  Pages pages_;
  std::optional<File> file_;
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
