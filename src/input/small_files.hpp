#pragma once

#include <cstdint>
#include <vector>

#include "core/numbers.hpp"
#include "core/pages.hpp"
#include "storage/posix/many_files.hpp"

namespace tokenmill {

class InputList;

/// The content of small files, kept from the probe for the conversion, which then need not open
/// them again.
class SmallFiles {
 public:
  /// What to take of that much spare memory. Zero if the files are few, or if reading one may need
  /// that memory: if it is large, or compressed.
  static uint64_t memory_for(const InputList& inputs, uint64_t spare, uint64_t ranks);

  SmallFiles(uint64_t inputs, uint64_t memory);

  /// Reads the file, if it is small and there is room. If that fails, it is left to be opened.
  void try_to_keep(const InputList& inputs, uint64_t input);

  /// For the file that was kept last.
  void let_go(uint64_t input);

  /// Where its bytes are, or null.
  [[nodiscard]] const char* find(uint64_t input) const {
    return starts_[input] == kNotKept ? nullptr : pages_.data() + starts_[input];
  }

  /// Gives an input a lower number, as those before it are removed.
  void renumber(uint64_t input, uint64_t number) { starts_[number] = starts_[input]; }

 private:
  static constexpr uint32_t kNotKept = UINT32_MAX;

  std::vector<uint32_t> starts_;
  Pages pages_;
  uint32_t used_ = 0;
  FileVisitor visitor_;
};

}  // namespace tokenmill
