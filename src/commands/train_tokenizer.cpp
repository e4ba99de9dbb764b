#include "commands/train_tokenizer.hpp"

#include <algorithm>
#include <vector>

#include "commands/train_tokenizer/training_sample.hpp"
#include "core/memory_budget.hpp"
#include "core/utf8.hpp"
#include "input/field_check.hpp"
#include "input/input_notes.hpp"
#include "input/listing.hpp"
#include "input/probe.hpp"
#include "pipeline/pass_options.hpp"
#include "pipeline/remote_use.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

// A round figure in place of the program's measured size, which varies from run to run and would
// make the sample, and so the model, vary too.
constexpr uint64_t kProgramMemory = 32 * kMiB;
constexpr uint64_t kMinSampleMemory = 8 * kMiB;

void check_output(const TrainOptions& options, const InputList& inputs) {
  const fs::path& output = options.output;
  if (!output.has_filename() || is_folder(output)) {
    throw Error("{} is a folder; give --output the name of a .model file", output.string());
  }
  if (output.has_parent_path()) make_folder(output.parent_path());
  if (!path_exists(output)) return;
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    if (is_same_file(output, inputs.path(input))) {
      throw Error("{} is one of the inputs; give another --output", output.string());
    }
  }
  if (!options.overwrite) {
    throw Error("{} exists, and datasets may depend on it; give another --output, or --overwrite",
                output.string());
  }
}

InputList list_within(Console& console, const TrainOptions& options, MemoryBudget& budget) {
  try {
    Listing listing{options.corpus.reading.selection};
    InputList inputs = list_inputs(options.corpus.inputs, {}, budget.spare() + kMiB, listing);
    for (const std::string& note : listing.notes) console.message(note);
    charge_for_urls(budget, {}, inputs);
    budget.charge(inputs.memory());
    return inputs;
  } catch (const MemoryShortage& shortage) {
    budget.refuse(shortage.what(), shortage.needed());
  }
}

const OptionRows<TrainOptions>& train_rows() {
  using Value = const OptionValue&;
  using Out = TrainOptions&;
  static const OptionRows<TrainOptions> rows{
      {{.name = "vocab-size",
        .type = ValueType::count,
        .placeholder = "N",
        .help = "pieces in the model, 259 of them control and byte pieces"},
       [](Value value, Out out) {
         out.vocab_size = value.count(Trainer::kReservedPieces + 1, 900'000);
       }},
      {{.name = "output",
        .type = ValueType::path,
        .placeholder = "FILE",
        .help = "the .model file to write",
        .effect = Effect::none,
        .letter = 'o'},
       [](Value value, Out out) { out.output = value.local_path(); }},
      {{.name = "sample-size",
        .type = ValueType::size,
        .placeholder = "SIZE",
        .help = "the most text to train on",
        .default_value = "256M"},
       [](Value value, Out out) { out.sample_size = value.size(); }},
      {{.name = "overwrite",
        .type = ValueType::flag,
        .help = "replace the file if it exists",
        .effect = Effect::none},
       [](Value value, Out out) { out.overwrite = value.is_on(); }},
  };
  return rows;
}

Invocation prepare_training(OptionValues& values) {
  TrainOptions options;
  options.corpus = read_corpus_options(values);
  values.require("vocab-size");
  store_values(train_rows(), values, options);
  values.require("output");
  options.memory_limit = read_memory_limit(values);
  return on_leader([options](Console& console) { return train_tokenizer(console, options); });
}

}  // namespace

std::string train_tokenizer(Console& console, const TrainOptions& options) {
  MemoryBudget budget(options.memory_limit.value_or(default_memory_limit(1)));
  budget.charge(std::max(kProgramMemory, resident_memory()) + RecordReader::kFixedMemory +
                Trainer::fixed_memory(options.vocab_size) + kMinSampleMemory);
  InputList inputs = list_within(console, options, budget);
  budget.check();
  check_output(options, inputs);
  for (const fs::path& partial : partials_of(options.output)) remove_file(partial);
  PendingFile file(options.output);

  // While text is read the trainer holds under half of its share; the library takes the rest later.
  const uint64_t sample_memory = kMinSampleMemory + budget.spare();
  const uint64_t record_memory = sample_memory / 2;
  Trainer trainer(sample_memory);
  try {
    probe_inputs(inputs, 0, inputs.size(), options.corpus.reading, record_memory);
    for (const std::string& note : notes_on_inputs(inputs, options.corpus.reading)) {
      console.message(note);
    }
    inputs.lay_out();
    check_field(inputs, options.corpus.reading, record_memory);
    TrainingSample sampler(options, inputs, record_memory, sample_memory);
    sampler.fill(trainer);
    console.message(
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
  return fmt::format("{}: a SentencePiece BPE model of {}; peak memory {}\n",
                     printable(options.output.string()), format_count(options.vocab_size, "piece"),
                     format_size(peak_resident_memory()));
}

Command train_tokenizer_command() {
  OptionTable options = join_tables(
      {table_of(train_rows()), {config_option(), memory_limit_option()}, table_of(corpus_rows())});
  // The sample has cuts of its own.
  std::erase_if(options, [](const Option& option) { return option.name == "cut-text-at"; });
  return {"train-tokenizer", "INPUT... --vocab-size N --output FILE",
          "Train a SentencePiece BPE model on a sample of a corpus.", options, prepare_training};
}

}  // namespace tokenmill
