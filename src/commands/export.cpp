#include "commands/export.hpp"

#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "export/export_job.hpp"
#include "options/option_rows.hpp"

namespace tokenmill {

Command export_command() {
  return {"export", "DIR --to FORMAT --output PATH",
          "Write a dataset's tokens as Megatron or Cerebras reads them.",
          join_tables({export_option_table(), {ranks_option()}}), [](OptionValues& values) {
            const auto run = [options = read_export_options(only_folder("export", values), values)](
                                 const Context& context) {
              const ExportResult result = options.format->write(ExportJob(context.world, options));
              return fmt::format("Exported {} and {} to {}\n",
                                 format_count(result.documents, "document"),
                                 format_count(result.tokens, "token"), printable(result.place));
            };
            return Invocation{run, read_ranks(values)};
          }};
}

}  // namespace tokenmill
