#include <exception>
#include <string>
#include <vector>

#include "tokenmill/cli/command_line.hpp"
#include "tokenmill/cluster/launcher.hpp"
#include "tokenmill/job/console.hpp"

namespace tokenmill {
namespace {

enum ExitStatus : int { kComplete = 0, kFailed = 1, kWrongUsage = 2 };

void run(const World& world, const std::vector<std::string>& arguments) {
  Invocation invocation;
  world.together([&] {
    invocation = parse_command_line(arguments);
    if (invocation.ranks > 1 && !world.launched()) relaunch(invocation.ranks, arguments);
  });
  const auto& command = invocation.command;
  if (const auto* options = std::get_if<ConvertOptions>(&command)) return convert(world, *options);
  world.on_leader([&] {
    if (const auto* show = std::get_if<ShowText>(&command)) print_result(show->text);
    if (const auto* options = std::get_if<InspectOptions>(&command)) inspect(*options);
    if (const auto* options = std::get_if<TrainOptions>(&command)) train_tokenizer(*options);
  });
}

// The one place where a failure is printed and the exit status decided.
int exit_status(const std::vector<std::string>& arguments) {
  const World world;
  try {
    run(world, arguments);
    return kComplete;
  } catch (const SharedError& error) {
    if (world.is_leader()) print_message(error.what());
    return error.is_usage() ? kWrongUsage : kFailed;
  } catch (const std::exception& error) {
    print_message(error.what());
    world.abort(kFailed);  // The other ranks are in some collective that this one will not reach.
    return kFailed;
  }
}

}  // namespace
}  // namespace tokenmill

int main(int argc, char** argv) { return tokenmill::exit_status({argv + 1, argv + argc}); }
