#include "pipeline/pass_options.hpp"

#include "input/extra_fields.hpp"
namespace tokenmill {
namespace {

const OptionRows<OutputOptions>& output_rows() {
  using Value = const OptionValue&;
  using Out = OutputOptions&;
  static const OptionRows<OutputOptions> rows{
      {{.name = "output",
        .type = ValueType::folder,
        .placeholder = "DIR",
        .help = "the dataset's folder, or s3://BUCKET/PREFIX; the same command resumes where it "
                "stopped",
        .effect = Effect::none,
        .letter = 'o'},
       [](Value value, Out out) { out.folder = value.output_path(); }},
      {{.name = "overwrite",
        .type = ValueType::flag,
        .help = "replace a different job's output; removes only what tokenmill wrote",
        .effect = Effect::none},
       [](Value value, Out out) { out.overwrite = value.is_on(); }},
      {{.name = "part-size",
        .type = ValueType::size,
        .placeholder = "SIZE",
        .help = "input bytes in a part (default: from corpus size and rank count)",
        .effect = Effect::none},
       [](Value value, Out out) { out.part_size = value.size(); }},
      {{.name = "compression",
        .placeholder = "NAME",
        .help = "none, or gzip for smaller shards that are slower to write and to read",
        .default_value = "none",
        .choices = choices_of(kCompressionNames),
        .effect = Effect::none},
       [](Value value, Out out) { out.compression = value.choice<Compression>(); }},
  };
  return rows;
}

}  // namespace

Option memory_limit_option() {
  return {.name = "memory-limit",
          .type = ValueType::size,
          .placeholder = "SIZE",
          .help =
              "peak resident memory of each rank (default: the lesser of 1G and 80% "
              "of the rank's share of its cgroup, Slurm grant or host)",
          .effect = Effect::none};
}

std::optional<uint64_t> read_memory_limit(const OptionValues& values) {
  const OptionValue* value = values.find("memory-limit");
  return value != nullptr ? std::optional(value->size()) : std::nullopt;
}

OptionTable pass_option_table() {
  return join_tables({table_of(output_rows()),
                      {memory_limit_option()},
                      table_of(corpus_rows()),
                      model_option_table()});
}

PassOptions read_pass_options(OptionValues& values) {
  PassOptions options;
  options.corpus = read_corpus_options(values);
  options.model = read_model_options(values);
  if (const auto& chat = options.model.chat) options.corpus.reading.keys = record_keys(*chat);
  options.corpus.reading.extra_fields = options.model.selection.extra_fields();
  ReadOptions& reading = options.corpus.reading;
  if (options.model.tokenizing.marks_pattern) {
    if (reading.text.is_one_field())
      throw UsageError("--special-tokens pattern needs --text-pattern");
    options.model.tokenizing.pattern_literals = reading.text.between;
  }
  // A file's name belongs before the file, and not before each of its lines.
  if (with_file_name(reading.text, "") && !values.is_given("document") &&
      !values.is_given("separator"))
    reading.unit = DocumentUnit::file;
  store_values(output_rows(), values, options.output);
  options.memory_limit = read_memory_limit(values);
  options.recorded = values.recorded();
  return options;
}

}  // namespace tokenmill
