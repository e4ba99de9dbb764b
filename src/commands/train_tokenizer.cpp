#include "commands/train_tokenizer.hpp"

#include <algorithm>

#include "commands/console.hpp"
#include "commands/training_sample.hpp"
#include "core/memory_budget.hpp"
#include "core/pages.hpp"
#include "core/utf8.hpp"
#include "input/listing.hpp"
#include "input/probe.hpp"

namespace tokenmill {
namespace {

// A round figure in place of the program's measured size, which varies from run to run and would
// make the sample, and so the model, vary too.
constexpr uint64_t kProgramMemory = 32 * kMiB;
constexpr uint64_t kMinSampleMemory = 8 * kMiB;

void check_output(const TrainOptions& options, const InputList& inputs) {
  const fs::path& output = options.output;
  if (!output.has_filename() || fs::is_directory(output)) {
    throw Error("{} is a folder; give --output the name of a .model file", output.string());
  }
  if (output.has_parent_path()) make_folder(output.parent_path());
  if (!fs::exists(output)) return;
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    if (fs::equivalent(output, inputs.path(input))) {
      throw Error("{} is one of the inputs; give another --output", output.string());
    }
  }
  if (!options.overwrite) {
    throw Error("{} exists, and datasets may depend on it; give another --output, or --overwrite",
                output.string());
  }
}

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
  MemoryBudget budget(options.corpus.memory_limit.value_or(default_memory_limit(1)));
  budget.charge(std::max(kProgramMemory, resident_memory()) + RecordReader::kFixedMemory +
                Trainer::fixed_memory(options.vocab_size) + kMinSampleMemory);
  InputList inputs = list_within(options, budget);
  budget.check();
  check_output(options, inputs);
  PendingFile file(options.output);

  // While text is read the trainer holds under half of its share; the library takes the rest later.
  const uint64_t sample_memory = kMinSampleMemory + budget.spare();
  const uint64_t record_memory = sample_memory / 2;
  Trainer trainer(sample_memory);
  try {
    probe_inputs(inputs, 0, inputs.size(), options.corpus.reading, record_memory);
    if (const auto note = note_on_ignored(inputs)) print_message(*note);
    inputs.lay_out();
    check_field(inputs, options.corpus.reading, record_memory);
    TrainingSample sampler(options, inputs, record_memory, sample_memory);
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
