#include "commands/train_tokenizer/training_sample.hpp"

#include <algorithm>
#include <bit>
#include <string_view>
#include <vector>

#include "core/utf8.hpp"
#include "pipeline/bad_record.hpp"

namespace tokenmill {
namespace {

// So short that a few hundred fit in the sample, however soon the trainer is full.
uint64_t window_size(uint64_t sample_size, uint64_t trainer_memory) {
  return std::clamp(std::min(sample_size, trainer_memory / 256) / 256, kKiB, 256 * kKiB);
}

// Plain text is cut at every window, so that a huge document is sampled all along its length.
ReadOptions cut_at(uint64_t window, ReadOptions reading) {
  reading.cut_text_at = reading.cut_reach = window;
  return reading;
}

// A place at or just after `at` that is before a word, or at least between characters.
size_t word_boundary(std::string_view text, size_t at) {
  if (at == 0 || at >= text.size()) return std::min(at, text.size());
  const size_t space = text.substr(at, 64).find(' ');
  if (space != std::string_view::npos) return at + space;
  while (at < text.size() && is_continuation(text[at])) ++at;
  return at;
}

}  // namespace

TrainingSample::TrainingSample(const TrainOptions& options, const InputList& inputs,
                               uint64_t record_memory, uint64_t trainer_memory)
    : options_(options),
      inputs_(inputs),
      window_(window_size(options.sample_size, trainer_memory)),
      reader_(inputs, cut_at(window_, options.corpus.reading), record_memory) {}

bool TrainingSample::is_done(const Trainer& trainer) const {
  return trainer.full() || bytes_ >= options_.sample_size;
}

// A JSON record may be a whole book, and the first few would fill the sample. So a pass takes only
// some slices of each record, and while the sample is not full, another pass takes more.
void TrainingSample::fill(Trainer& trainer) {
  const uint64_t total = inputs_.total_bytes();
  const uint64_t windows = std::bit_ceil(divide_up(total, window_));
  const auto is_slow_to_enter = [](const InputList::Entry& entry) {
    return entry.shape.is_sequential || entry.shape.rows > 0;
  };
  // Going back in such a file means reading it again, so its windows are visited in sweeps.
  const bool sweeps =
      std::any_of(inputs_.entries().begin(), inputs_.entries().end(), is_slow_to_enter);
  for (SlicePass pass{0, 8}; pass.first < max_slices_; pass = {pass.last, 4 * pass.last}) {
    for (uint64_t step = 0; step < windows;) {
      std::vector<uint64_t> begins;
      const uint64_t last =
          std::min(windows, sweeps ? std::max<uint64_t>(128, 2 * step) : step + 1);
      for (; step < last; ++step) begins.push_back(spread(step, windows) * window_);
      std::sort(begins.begin(), begins.end());
      for (const uint64_t begin : begins) {
        if (is_done(trainer)) return;
        if (begin >= total) continue;
        reader_.open(inputs_.part(begin, std::min(total, begin + window_)));
        for (const Record* record = nullptr;
             !is_done(trainer) && (record = reader_.next()) != nullptr;) {
          take(*record, pass, trainer);
        }
      }
    }
  }
}

void TrainingSample::take(const Record& record, SlicePass pass, Trainer& trainer) {
  if (record.drop && is_bad_record(*record.drop)) {
    if (!options_.corpus.skip_bad_records)
      throw_bad_record(describe_origin(inputs_, record), record.problem);
    if (pass.first == 0) ++bad_records_;
  }
  const std::string_view text = record.text;
  const uint64_t slices = std::bit_ceil(divide_up(text.size(), window_));
  const uint64_t slice_size = divide_up(text.size(), slices);
  max_slices_ = std::max(max_slices_, slices);
  for (uint64_t step = pass.first; step < std::min(pass.last, slices) && !is_done(trainer);
       ++step) {
    const size_t begin = word_boundary(text, spread(step, slices) * slice_size);
    const size_t end = word_boundary(text, (spread(step, slices) + 1) * slice_size);
    trainer.add(text.substr(begin, end - begin));
    bytes_ += end - begin;
  }
}

}  // namespace tokenmill
