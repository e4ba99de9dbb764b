#include <exception>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "cluster/launcher.hpp"
#include "cluster/signals.hpp"
#include "commands/console.hpp"

namespace tokenmill {
namespace {

int run(const World& world, const std::vector<std::string>& arguments) {
  Invocation invocation;
  std::optional<int> status_of_ranks;
  world.together([&] {
    invocation = parse_command_line(arguments);
    if (invocation.ranks > 1 && !world.launched()) {
      status_of_ranks = run_local_ranks(invocation.ranks, arguments);
    }
  });
  if (status_of_ranks) return *status_of_ranks;

  const auto& command = invocation.command;
  if (const auto* options = std::get_if<ConvertOptions>(&command)) convert(world, *options);
  if (const auto* options = std::get_if<VerifyOptions>(&command)) verify(world, *options);
  if (const auto* options = std::get_if<EstimateOptions>(&command)) estimate(world, *options);
  if (const auto* options = std::get_if<ExportOptions>(&command)) export_dataset(world, *options);
  world.on_leader([&] {
    if (const auto* show = std::get_if<ShowText>(&command)) print_result(show->text);
    if (const auto* options = std::get_if<InspectOptions>(&command)) inspect(*options);
    if (const auto* options = std::get_if<MergeOptions>(&command)) merge(*options);
    if (const auto* options = std::get_if<TrainOptions>(&command)) train_tokenizer(*options);
  });
  call_off_forced_stop();
  return static_cast<int>(ExitStatus::complete);
}

// The one place where a failure is printed and the exit status decided.
int exit_status(const std::vector<std::string>& arguments) {
  stop_on_signals();
  const World world;
  try {
    return run(world, arguments);
  } catch (const SharedError& error) {
    call_off_forced_stop();
    if (world.is_leader()) print_message(error.what());
    return static_cast<int>(error.status());
  } catch (const std::exception& error) {
    print_message(error.what());
    // The other ranks are in some collective that this one will not reach.
    world.abort(ExitStatus::failed);
    return static_cast<int>(ExitStatus::failed);
  }
}

}  // namespace
}  // namespace tokenmill

int main(int argc, char** argv) { return tokenmill::exit_status({argv + 1, argv + argc}); }
