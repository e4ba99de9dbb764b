#include <chrono>
#include <exception>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "cli/command_line.hpp"
#include "cli/standard_streams.hpp"
#include "cluster/launcher.hpp"
#include "cluster/signals.hpp"

namespace tokenmill {
namespace {

int run(const World& world, Console& console, const std::vector<std::string>& arguments) {
  Invocation invocation;
  std::optional<int> status_of_ranks;
  world.together([&] {
    invocation = parse_command_line(arguments);
    check_launch(world.size());
    if (invocation.ranks > 1 && invocation.ranks != world.size() && world.launched() &&
        world.is_leader()) {
      console.message(
          fmt::format("warning: -j {} is ignored, since the launcher has started {} ranks",
                      invocation.ranks, world.size()));
    }
    if (invocation.ranks > 1 && !world.launched()) {
      status_of_ranks = run_local_ranks(invocation.ranks, arguments);
    }
  });
  if (status_of_ranks) return *status_of_ranks;
  if (world.is_leader()) {
    for (const std::string& warning : invocation.warnings) console.message(warning);
  }

  const std::string result = invocation.run({world, console});
  world.on_leader([&] { StandardStreams::print_result(result); });
  call_off_forced_stop();
  return static_cast<int>(ExitStatus::complete);
}

int run_on_ranks(Console& console, const std::vector<std::string>& arguments) {
  stop_on_signals();
  const World world;
  try {
    return run(world, console, arguments);
  } catch (const SharedError& error) {
    call_off_forced_stop();
    if (world.is_leader()) console.message(error.what());
    return static_cast<int>(error.status());
  } catch (const std::exception& error) {
    console.message(error.what());
    // The other ranks are in some collective that this one will not reach.
    world.abort(ExitStatus::failed);
    return static_cast<int>(ExitStatus::failed);
  }
}

// This and run_on_ranks are the only places where a failure is printed and the exit status decided.
int exit_status(const std::vector<std::string>& arguments) {
  StandardStreams console;
  try {
    const std::optional<std::string> text = requested_text(arguments);
    if (!text) return run_on_ranks(console, arguments);
    if (is_first_task()) StandardStreams::print_result(*text);
    return static_cast<int>(ExitStatus::complete);
  } catch (const std::exception& error) {
    // Without MPI the tasks cannot agree. A launcher ends the others when the first has failed.
    if (!is_first_task()) std::this_thread::sleep_for(std::chrono::seconds(3));
    console.message(error.what());
    return static_cast<int>(ExitStatus::failed);
  }
}

}  // namespace
}  // namespace tokenmill

int main(int argc, char** argv) { return tokenmill::exit_status({argv + 1, argv + argc}); }
