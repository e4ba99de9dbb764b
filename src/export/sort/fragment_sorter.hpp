#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/pages.hpp"
#include "export/sort/run_merger.hpp"

namespace tokenmill {

/// An external merge sort. What fits in memory never touches the disk. The rest is written once and
/// read once, unless there are more runs than one merge can take.
class FragmentSorter {
 public:
  /// The most disk space for so many fragments, of `bytes` in all.
  static uint64_t space_for(uint64_t fragments, uint64_t bytes, uint64_t memory);

  /// Its temporary files lie in `folder`, and have no name.
  FragmentSorter(uint64_t memory, fs::path folder);

  /// Takes some whole fragments.
  void add(std::span<const uint64_t> words);

  /// Follows the last `add`. Then the next two give the fragments in order.
  void finish();
  /// Null at the end. It lasts until `pop`.
  [[nodiscard]] const Fragment* front() const;
  void pop();

 private:
  struct Entry {
    uint64_t slot;
    uint64_t offset;
  };

  /// Sorted runs, back to back in a file.
  struct Runs {
    explicit Runs(const fs::path& folder) : file(File::create_unnamed(folder)) {}

    void add(const Fragment& fragment);
    void end_run();
    void write_held();

    File file;
    std::vector<ByteRange> ranges;
    std::string held;
    uint64_t size = 0;
  };

  [[nodiscard]] const Fragment& fragment_of(const Entry& entry) const {
    return Fragment::at(memory_.data() + entry.offset);
  }
  [[nodiscard]] std::span<Entry> entries() const;
  void sort_held();
  void spill();

  // Fragments fill it from the start, and their entries from the end. Later the merger has it.
  Pages memory_;
  uint64_t used_ = 0;
  uint64_t count_ = 0;
  fs::path folder_;
  std::optional<Runs> runs_;
  std::optional<RunMerger> merger_;
};

}  // namespace tokenmill
