#include "commands/export.hpp"

#include "export/export_summary.hpp"
#include "export/python_export.hpp"
#include "options/option_rows.hpp"
#include "pipeline/remote_use.hpp"
#include "report/json.hpp"

namespace tokenmill {
namespace {

std::string run_export(const Context& context, const ExportOptions& options, bool json) {
  ExportJob job(context, options);
  context.world.on_leader([&] {
    warn_of_split(job);
    if (is_url(options.output)) announce_scratch(context.console, "the files and their parts wait");
  });
  const std::string place = options.format->write(job);
  warn_of_inexact_mix(job);
  warn_of_missing_eos(job);
  return json ? to_json_text(export_totals(job)) + '\n' : describe_export(job, place);
}

// That export has the same options, apart from those for ranks and memory.
Invocation in_python(const ExportOptions& options, const OptionValues& values) {
  std::vector<std::string> arguments;
  std::vector<std::string> warnings;
  for (const Option& option : values.table()) {
    const OptionValue* value = values.find(option.name);
    if (value == nullptr || option.name == "config") continue;
    if (option.name == "ranks" || option.name == "memory-limit" || option.name == "file-size" ||
        find_option(remote_option_table(), option.name) != nullptr) {
      warnings.push_back(
          fmt::format("warning: --{} has no effect on this export, which Python "
                      "writes as one file",
                      option.name));
    } else if (option.name == "tokens") {
      arguments.push_back(fmt::format("--tokens={}", options.tokens.value()));
    } else if (option.takes_value()) {
      arguments.push_back(fmt::format("--{}={}", option.name, value->canonical()));
    } else if (value->is_on()) {
      arguments.push_back(fmt::format("--{}", option.name));
    }
  }
  arguments.emplace_back("--");
  arguments.insert(arguments.end(), values.operands().begin(), values.operands().end());
  Invocation invocation =
      on_leader([arguments](Console& console) { return export_with_python(arguments, console); });
  invocation.warnings = std::move(warnings);
  return invocation;
}

Invocation prepare_export(OptionValues& values) {
  const ExportOptions options = read_export_options(values);
  if (options.format->write == nullptr) return in_python(options, values);
  return {[options, json = values.is_on("json")](const Context& context) {
            return run_export(context, options, json);
          },
          read_ranks(values)};
}

}  // namespace

Command export_command() {
  return {"export", "DIR... --to FORMAT --output PATH",
          "Write datasets, or a split, shuffle or mix of them, as a trainer reads them.",
          join_tables({export_option_table(), {ranks_option(), config_option(), json_option()}}),
          prepare_export};
}

}  // namespace tokenmill
