#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "curate/curate_options.hpp"
#include "curate/words/word_splitter.hpp"
#include "input/record_reader.hpp"
#include "report/curation.hpp"

namespace tokenmill {

/// Some consecutive items of one benchmark file, as words. Where blocks end depends on the file
/// alone, never on the memory limit.
struct ItemBlock {
  /// One field of an item.
  struct Passage {
    /// Items are numbered through all files.
    uint64_t item = 0;
    size_t first_word = 0;
    size_t words = 0;
  };

  std::vector<uint64_t> words;
  /// Only those that have an n-gram.
  std::vector<Passage> passages;
  bool starts_file = false;
};

/// The words in an n-gram.
inline size_t ngram_words(BenchmarkRule rule) { return rule == BenchmarkRule::half ? 8 : 13; }

/// Reads the files of --benchmark, in any format that `convert` reads.
class ItemReader {
 public:
  /// `memory` is for the list of files and for one large record. Throws MemoryShortage.
  ItemReader(const CurateOptions& options, uint64_t memory);

  /// False at the end. Throws for a bad record, for a file with nothing to look for, and for a
  /// field that no item has.
  bool read(ItemBlock& block);

  /// Of the files that have been read, with nothing found.
  [[nodiscard]] const std::vector<BenchmarkTotal>& totals() const { return totals_; }

 private:
  bool open_next_file();
  void close_file();
  void add_item(const Record& record, ItemBlock& block);
  void add_words(const FieldValue& value, std::vector<uint64_t>& words) const;

  const CurateOptions& options_;
  uint64_t memory_;
  size_t ngram_words_;
  WordSplitter splitter_{false};
  InputList files_;
  std::vector<BenchmarkTotal> totals_;
  std::vector<bool> is_field_used_;
  bool has_seen_json_ = false;
  uint64_t items_ = 0;

  // Of the open file.
  InputList input_;
  ReadOptions reading_;
  bool is_json_ = false;
  std::optional<std::string>
      inner_list_;  // Of objects, if the last item was the first and has one.
  std::optional<RecordReader> reader_;
};

}  // namespace tokenmill
