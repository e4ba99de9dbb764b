#include "commands/export.hpp"

#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "export/export_job.hpp"
#include "options/option_rows.hpp"
#include "pipeline/remote_use.hpp"
#include "report/report.hpp"

namespace tokenmill {
namespace {

// The split draws documents, and a long record has become several.
void warn_of_shared_records(Console& console, const ExportJob& job) {
  if (job.options.split.side == Side::both) return;
  const std::optional<Report> report = read_report(job.layout);
  if (!report || report->tally.records_split + report->tally.cuts == 0) return;
  console.message(fmt::format(
      "warning: long records of {} were stored as several documents (--overlong split, or cuts in "
      "long text), so pieces of one record can be on both sides, and the validation loss will be "
      "too low; to avoid that, convert the validation files on their own",
      job.layout.folder().string()));
}

}  // namespace

Command export_command() {
  return {"export", "DIR --to FORMAT --output PATH",
          "Write a dataset's tokens as Megatron or Cerebras reads them.",
          join_tables({export_option_table(), {ranks_option()}}), [](OptionValues& values) {
            const auto run = [options = read_export_options(only_folder("export", values), values)](
                                 const Context& context) {
              const ExportJob job(context.world, options);
              context.world.on_leader([&] {
                warn_of_shared_records(context.console, job);
                if (is_url(options.output))
                  announce_scratch(context.console, "the files and their parts wait");
              });
              const ExportResult result = options.format->write(job);
              return fmt::format("Exported {} and {} to {}\n",
                                 format_count(result.documents, "document"),
                                 format_count(result.tokens, "token"), printable(result.place));
            };
            return Invocation{run, read_ranks(values)};
          }};
}

}  // namespace tokenmill
