#include "commands/command.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "cluster/launcher.hpp"
#include "commands/convert.hpp"
#include "commands/curate.hpp"
#include "commands/estimate.hpp"
#include "commands/export.hpp"
#include "commands/inspect.hpp"
#include "commands/merge.hpp"
#include "commands/train_tokenizer.hpp"
#include "commands/verify.hpp"
#include "core/machine.hpp"
#include "pipeline/remote_use.hpp"

namespace tokenmill {

std::span<const Command> commands() {
  static const std::vector<Command> all = [] {
    std::vector list{convert_command(), estimate_command(),       inspect_command(),
                     verify_command(),  merge_command(),          curate_command(),
                     export_command(),  train_tokenizer_command()};
    for (Command& command : list) {
      command.options = join_tables({command.options, remote_option_table()});
      command.options.push_back({.name = "help",
                                 .type = ValueType::flag,
                                 .help = "show this help",
                                 .effect = Effect::none,
                                 .letter = 'h'});
    }
    return list;
  }();
  return all;
}

Option ranks_option() {
  return {.name = "ranks",
          .placeholder = "N",
          .help = "outside a launcher, start N local ranks, or with auto one for each core",
          .effect = Effect::none,
          .letter = 'j'};
}

Option config_option() {
  return {.name = "config",
          .type = ValueType::path,
          .placeholder = "FILE",
          .help = "read options from an INI file; the command line wins",
          .effect = Effect::none};
}

Option json_option() {
  return {.name = "json", .type = ValueType::flag, .help = "print JSON", .effect = Effect::none};
}

uint64_t read_ranks(const OptionValues& values) {
  const OptionValue* value = values.find("ranks");
  constexpr uint64_t kMaxRanks = 4096;
  if (value == nullptr) return 1;
  if (value->text() == "auto") return launcher_size() ? 1 : std::min(usable_cores(), kMaxRanks);
  const uint64_t ranks = parse_count(value->text()).value_or(0);
  if (ranks < 1 || ranks > kMaxRanks) value->refuse("auto or a whole number from 1 to 4096");
  return ranks;
}

fs::path only_folder(std::string_view command, const OptionValues& values) {
  if (values.operands().size() != 1)
    throw UsageError("{0} takes one folder; usage: tokenmill {0} DIR", command);
  return values.operands().front();
}

void set_help(OptionTable& table, std::string_view name, std::string help) {
  std::ranges::find(table, name, &Option::name)->help = std::move(help);
}

Invocation on_leader(std::function<std::string(Console&)> run) {
  return {[run = std::move(run)](const Context& context) {
    std::string result;
    context.world.on_leader([&] { result = run(context.console); });
    return result;
  }};
}

}  // namespace tokenmill
