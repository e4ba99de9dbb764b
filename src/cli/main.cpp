#include <exception>
#include <optional>
#include <string>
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
    if (invocation.ranks > 1 && !world.launched()) {
      status_of_ranks = run_local_ranks(invocation.ranks, arguments);
    }
  });
  if (status_of_ranks) return *status_of_ranks;

  const std::string result = invocation.run({world, console});
  world.on_leader([&] { StandardStreams::print_result(result); });
  call_off_forced_stop();
  return static_cast<int>(ExitStatus::complete);
}

// The one place where a failure is printed and the exit status decided.
int exit_status(const std::vector<std::string>& arguments) {
  stop_on_signals();
  const World world;
  StandardStreams console;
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

}  // namespace
}  // namespace tokenmill

int main(int argc, char** argv) { return tokenmill::exit_status({argv + 1, argv + argc}); }
