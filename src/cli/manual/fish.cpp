#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <string_view>

#include "cli/manual/manual.hpp"
#include "cli/manual/text.hpp"
#include "cli/manual/values.hpp"

namespace tokenmill {
namespace {

// Only the first argument is the command: a file may have the name of another.
constexpr std::string_view kFishOpening = R"fish(
function __tokenmill_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end

complete -c tokenmill -f
complete -c tokenmill -n __tokenmill_command_is -l help -d 'list the commands'
complete -c tokenmill -n __tokenmill_command_is -l version -d 'show the version'
)fish";

std::string for_fish(std::string_view text) {
  return escaped(text, {{'\'', R"(\')"}, {'\\', R"(\\)"}});
}

std::string fish_offer(Values values) {
  if (values.paths == Paths::folders) values.words.emplace_back("(__fish_complete_directories)");
  std::string files = values.paths == Paths::all ? "-F" : "-f";
  if (values.words.empty()) return files;
  return fmt::format("{} -a '{}'", files, fmt::join(values.words, " "));
}

}  // namespace

std::string fish_completion() {
  std::string text = fmt::format("# {}\n{}", kGeneratedNote, kFishOpening);
  for (const Command& command : commands()) {
    text += fmt::format("\ncomplete -c tokenmill -n __tokenmill_command_is -a {} -d '{}'\n",
                        command.name, for_fish(command.purpose));
    const std::string start =
        fmt::format("complete -c tokenmill -n '__tokenmill_command_is {}'", command.name);
    text += fmt::format("{} {}\n", start, fish_offer({{}, operands_of(command)}));
    for (const Option& option : command.options) {
      text += fmt::format("{} -l {}", start, option.name);
      if (option.letter != 0) text += fmt::format(" -s {}", option.letter);
      if (option.takes_value()) text += " -r " + fish_offer(values_of(option));
      text += fmt::format(" -d '{}'\n", for_fish(option.description()));
    }
  }
  return text;
}

}  // namespace tokenmill
