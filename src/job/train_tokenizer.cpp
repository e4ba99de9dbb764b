#include "tokenmill/job/train_tokenizer.hpp"

#include <algorithm>
#include <bit>

#include "bad_record.hpp"
#include "tokenmill/core/memory_budget.hpp"
#include "tokenmill/core/pages.hpp"
#include "tokenmill/core/utf8.hpp"
#include "tokenmill/input/listing.hpp"
#include "tokenmill/input/record_reader.hpp"
#include "tokenmill/job/console.hpp"
#include "tokenmill/tokenizer/trainer.hpp"

namespace tokenmill {
namespace {

// A round figure in place of the program's measured size, which varies from run to run and would
// make the sample, and so the model, vary too.
constexpr uint64_t kProgramMemory = 32 * kMiB;
constexpr uint64_t kLeastSampleMemory = 8 * kMiB;

// The corpus is read in stretches. Each takes so small a part of the sample that a few hundred
// fit, however soon the trainer is full.
uint64_t stretch_size(uint64_t sample_size, uint64_t memory) {
  return std::clamp(std::min(sample_size, memory / 256) / 256, kKiB / 4, 256 * kKiB);
}

// 0, 1/2, 1/4, 3/4, 1/8 ...: wherever this order is broken off, it has been all over the corpus.
uint64_t reverse_bits(uint64_t value, uint64_t count) {
  uint64_t reversed = 0;
  for (; count > 1; count /= 2, value /= 2) reversed = reversed * 2 + value % 2;
  return reversed;
}

class Sampler {
 public:
  Sampler(const TrainOptions& options, const InputList& inputs, uint64_t record_memory,
          uint64_t sample_memory)
      : options_(options),
        inputs_(inputs),
        stretch_(stretch_size(options.sample_size, sample_memory)),
        reader_(inputs, reading_for(options, stretch_), record_memory) {}

  void fill(Trainer& trainer) {
    const uint64_t total = inputs_.total_bytes();
    const uint64_t stretches = std::bit_ceil(divide_up(total, stretch_));
    for (uint64_t i = 0; i < stretches && !is_done(trainer); ++i) {
      const uint64_t begin = reverse_bits(i, stretches) * stretch_;
      if (begin >= total) continue;
      reader_.open(inputs_.part(begin, std::min(total, begin + stretch_)));
      while (const Record* record = reader_.next()) take(*record, trainer);
    }
  }

  [[nodiscard]] uint64_t bytes() const { return bytes_; }
  [[nodiscard]] uint64_t bad_records() const { return bad_records_; }

 private:
  // Plain text is cut often, so that a huge document is sampled all along its length.
  static ReadOptions reading_for(const TrainOptions& options, uint64_t stretch) {
    ReadOptions reading = options.corpus.reading;
    reading.cut_text_at = stretch;
    reading.cut_reach = stretch;
    return reading;
  }

  [[nodiscard]] bool is_done(const Trainer& trainer) const {
    return trainer.full() || bytes_ >= options_.sample_size;
  }

  // Of a record far longer than a stretch, as a whole book is, only so much is taken as leaves room
  // for many others, unless the whole corpus is small enough to be the sample.
  void take(const Record& record, Trainer& trainer) {
    if (record.drop && is_bad_record(*record.drop)) {
      if (!options_.corpus.skip_bad_records) throw_bad_record(inputs_, record);
      ++bad_records_;
    }
    std::string_view text = record.text;
    if (inputs_.total_bytes() > 256 * stretch_ && text.size() > 16 * stretch_) {
      text = text.substr(0, valid_utf8_prefix(text.substr(0, 16 * stretch_)));
    }
    trainer.add(text);
    bytes_ += text.size();
  }

  const TrainOptions& options_;
  const InputList& inputs_;
  uint64_t stretch_;
  RecordReader reader_;
  uint64_t bytes_ = 0;
  uint64_t bad_records_ = 0;
};

InputList list_within(const TrainOptions& options, MemoryBudget& budget) {
  try {
    InputList inputs = list_inputs(options.corpus.inputs, {}, budget.spare() + kMiB);
    budget.charge(inputs.memory());
    return inputs;
  } catch (const MemoryShortage& shortage) {
    budget.refuse(shortage.what(), shortage.needed());
  }
}

}  // namespace

void train_tokenizer(const TrainOptions& options) {
  if (!options.overwrite && fs::exists(options.output)) {
    throw Error("{} exists, and datasets may depend on it; give another --output, or --overwrite",
                options.output.string());
  }
  MemoryBudget budget(options.corpus.memory_limit.value_or(default_memory_limit(1)));
  budget.charge(std::max(kProgramMemory, resident_memory()) + RecordReader::kFixedMemory +
                Trainer::fixed_memory(options.vocab_size) + kLeastSampleMemory);
  const InputList inputs = list_within(options, budget);
  budget.check();
  check_formats(inputs, 0, inputs.size(), options.corpus.reading);
  if (options.output.has_parent_path()) make_folder(options.output.parent_path());
  PendingFile file(options.output);

  // While text is read the trainer holds under half of its share; the library takes the rest later.
  const uint64_t sample_memory = kLeastSampleMemory + budget.spare();
  const uint64_t record_memory = sample_memory / 2;
  Trainer trainer(sample_memory);
  try {
    if (inputs.total_bytes() > 0) check_field(inputs, options.corpus.reading, record_memory);
    Sampler sampler(options, inputs, record_memory, sample_memory);
    sampler.fill(trainer);
    print_message(
        fmt::format("training on {} of text from all over {}{}{}", format_size(sampler.bytes()),
                    format_size(inputs.total_bytes()),
                    sampler.bad_records() > 0
                        ? ", skipping " + format_count(sampler.bad_records(), "bad record")
                        : "",
                    trainer.full() ? "; a higher --memory-limit would allow more" : ""));
  } catch (const MemoryShortage& shortage) {
    budget.refuse(shortage.what(), 2 * shortage.needed());
  }
  trim_heap();
  file.append(trainer.train(options.vocab_size));
  file.commit();
  print_result(fmt::format(
      "{}: a SentencePiece BPE model of {}; peak memory {}\n", printable(options.output.string()),
      format_count(options.vocab_size, "piece"), format_size(peak_resident_memory())));
}

}  // namespace tokenmill
