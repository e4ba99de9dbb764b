#pragma once

#include <cstdint>
#include <optional>

#include "input/read_memory.hpp"
#include "input/read_options.hpp"
#include "input/text/separator.hpp"
#include "input/window.hpp"

namespace tokenmill {

/// Bytes `begin` to `end` of a plain text file: a document, or what lies between two cuts in one.
struct TextSpan {
  uint64_t begin = 0;
  uint64_t end = 0;
  bool follows_cut = false;
  bool precedes_cut = false;
};

/// Finds the pieces of a plain text file, the same ones wherever it starts to read.
///
/// Documents end at separators. One that covers all the `cut_text_at` bytes before a multiple of
/// that size is also cut near the multiple. So whether a piece starts somewhere depends on a
/// bounded range before it, and no rank needs another's help.
class TextSplitter {
 public:
  /// A piece is held as read, and again without the bytes that are not text.
  static constexpr uint64_t kCopies = 2;

  /// Pieces whose copies fit in `memory` are in `window` when returned, with the byte before them.
  /// `lookback` is for bytes before the place where `window` started.
  TextSplitter(Window& window, Window& lookback, const ReadOptions& options,
               const ReadMemory& memory);

  /// Turns to the pieces that start at or after offset `begin` and before `end`.
  void open(uint64_t begin, uint64_t end);
  std::optional<TextSpan> next();

  /// The first byte that is still needed.
  [[nodiscard]] uint64_t keep() const;

  /// As in FormatReader.
  bool save(Bookmark& mark) const {
    mark.put(start_, scanned_, match_end_, multiple_, follows_cut_, between_documents_);
    return window_.save(keep(), mark);
  }
  void restore(Bookmark& mark) {
    mark.take(start_, scanned_, match_end_, multiple_, follows_cut_, between_documents_);
    window_.restore(mark);
  }

 private:
  std::optional<TextSpan> next_from_start();
  void pass_separator();
  void start_document(uint64_t at);
  bool find_separator(uint64_t limit);
  uint64_t cut_near(uint64_t multiple);
  bool separator_ends_in(uint64_t after, uint64_t up_to);

  Window& window_;
  Window& lookback_;
  Separator separator_;
  uint64_t cut_size_;
  uint64_t cut_reach_;
  const ReadMemory& memory_;

  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  uint64_t start_ = 0;      // Of the piece being read.
  uint64_t scanned_ = 0;    // No separator starts between `start_` and here.
  uint64_t match_end_ = 0;  // Of the separator at `scanned_`; zero while there is none.
  uint64_t multiple_ = 0;   // The next multiple at which this document is cut if it lasts.
  bool follows_cut_ = false;
  bool between_documents_ = false;
  bool start_unseen_ = false;  // Reading began inside this document.
};

}  // namespace tokenmill
