#include "commands/curate.hpp"

#include <optional>
#include <utility>

#include "curate/curate.hpp"
#include "options/option_rows.hpp"

namespace tokenmill {
namespace {

Invocation prepare_curate(OptionValues& values) {
  fs::path source = only_folder("curate", values);
  CurateOptions options = read_curate_options(values);
  options.source = std::move(source);
  const auto run = [options](const Context& context) {
    const std::optional<DatasetSummary> dataset = curate(context, options);
    return dataset ? summarize(dataset->layout, dataset->index, dataset->report) : "";
  };
  return {run, read_ranks(values)};
}

}  // namespace

Command curate_command() {
  return {
      "curate", "DIR --output DIR [--dedup exact|near] [--benchmark FILE] [--where CONDITION]",
      "Write a dataset without duplicates, benchmark text or other documents, or cut to a length.",
      join_tables({{ranks_option(), config_option()}, curate_option_table()}), prepare_curate};
}

}  // namespace tokenmill
