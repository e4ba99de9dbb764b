#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tokenmill/core/numbers.hpp"
#include "tokenmill/core/pages.hpp"
#include "tokenmill/input/consumed.hpp"
#include "tokenmill/input/input_list.hpp"

namespace tokenmill {

/// The stretch of one input that is in memory. It only moves forward, a block at a time, and is
/// addressed by file offset. At least kPadding bytes can be read past its end.
class Window {
 public:
  /// Small enough that a block is still in the processor's cache when it is parsed.
  static constexpr uint64_t kBlock = 128 * kKiB;
  static constexpr uint64_t kPadding = 64;
  /// A record up to this size needs no share of memory beyond the reader's fixed cost.
  static constexpr uint64_t kOrdinaryRecord = 256 * kKiB;

  /// `most_kept` is the most that callers will keep before the bytes they ask for.
  Window(const InputList& inputs, ConsumedLog& log, uint64_t most_kept);

  /// Starts, with nothing held, at `at`.
  void open(Position at);

  /// Throws if the file has been written to since it was listed.
  void check_unchanged() const;

  [[nodiscard]] uint64_t input() const { return input_; }
  [[nodiscard]] uint64_t file_size() const { return file_size_; }
  /// Where the bytes held end.
  [[nodiscard]] uint64_t end() const { return end_; }

  /// Reads until `to`, or the end of the file, is held. Bytes before `keep` may be let go.
  void reach(uint64_t keep, uint64_t to) {
    while (end_ < to && end_ < file_size_) read_block(keep);
  }

  /// The bytes held from `from` on, up to `to`.
  [[nodiscard]] std::string_view view(uint64_t from, uint64_t to = UINT64_MAX) const {
    return {pages_.data() + (from - begin_), std::min(to, end_) - from};
  }

  /// Lets go of the bytes before `keep` and of the pages that a large record touched.
  void shrink(uint64_t keep);

  [[nodiscard]] std::string describe(uint64_t offset) const {
    return inputs_.describe({input_, offset});
  }

 private:
  void drop_before(uint64_t keep);
  void read_block(uint64_t keep);
  [[noreturn]] void throw_changed() const;

  const InputList& inputs_;
  ConsumedLog& log_;
  Pages pages_;
  std::optional<File> file_;
  uint64_t input_ = 0;
  uint64_t file_size_ = 0;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  uint64_t block_ = 0;
};

}  // namespace tokenmill
