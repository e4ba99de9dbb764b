#pragma once

#include <cstdint>

#include "commands/train_tokenizer.hpp"
#include "input/record_reader.hpp"
#include "tokenizer/trainer.hpp"

namespace tokenmill {

/// Feeds a trainer short windows from all over a corpus, until it is full or has the sample size.
class TrainingSample {
 public:
  TrainingSample(const TrainOptions& options, const InputList& inputs, uint64_t record_memory,
                 uint64_t trainer_memory);

  void fill(Trainer& trainer);

  [[nodiscard]] uint64_t bytes() const { return bytes_; }
  [[nodiscard]] uint64_t bad_records() const { return bad_records_; }

 private:
  /// The slices that one pass takes of each record, by their place in the spread order.
  struct SlicePass {
    uint64_t first;
    uint64_t last;
  };

  [[nodiscard]] bool is_done(const Trainer& trainer) const;
  void take(const Record& record, SlicePass pass, Trainer& trainer);

  const TrainOptions& options_;
  const InputList& inputs_;
  uint64_t window_;
  RecordReader reader_;
  uint64_t max_slices_ = 1;  // Of any record so far.
  uint64_t bytes_ = 0;
  uint64_t bad_records_ = 0;
};

}  // namespace tokenmill
