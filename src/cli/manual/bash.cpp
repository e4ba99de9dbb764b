#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <string_view>
#include <vector>

#include "cli/manual/manual.hpp"
#include "cli/manual/text.hpp"
#include "cli/manual/values.hpp"

namespace tokenmill {
namespace {

// Paths are left to readline, which knows how to quote them.
constexpr std::string_view kBashScript = R"bash(# {note}

_tokenmill() {{
  local word=$2 before=$3 flags="" words="" paths=""
  COMPREPLY=()
  # In --flag=value the equals sign is a word of its own.
  if ((COMP_CWORD > 2)) && [[ $before == = ]]; then
    before=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  if ((COMP_CWORD == 1)); then
    words="{names}"
    flags="--help --version"
  else
    case ${{COMP_WORDS[1]}} in
{commands}    esac
  fi
  if [[ $word == -* ]]; then
    words=$flags
  elif [[ -n $paths ]]; then
    compopt -o "$paths"
  fi
  local candidate
  for candidate in $words; do
    [[ $candidate != "$word"* ]] || COMPREPLY+=("$candidate")
  done
}}

complete -F _tokenmill tokenmill
)bash";

std::string_view readline_option(Paths paths) {
  if (paths == Paths::none) return "";
  return paths == Paths::folders ? "dirnames" : "default";
}

std::string bash_case(const Command& command) {
  std::vector<std::string> flags;
  std::string values;
  for (const Option& option : command.options) {
    flags.push_back(fmt::format("--{}", option.name));
    if (!option.takes_value()) continue;
    const Values offered = values_of(option);
    values += fmt::format("          --{}{}) words=\"{}\" paths=\"{}\" ;;\n", option.name,
                          option.letter != 0 ? fmt::format(" | -{}", option.letter) : "",
                          fmt::join(offered.words, " "), readline_option(offered.paths));
  }
  return fmt::format(R"bash(      {})
        case $before in
{}          *) paths="{}" flags="{}" ;;
        esac
        ;;
)bash",
                     command.name, values, readline_option(operands_of(command)),
                     fmt::join(flags, " "));
}

}  // namespace

std::string bash_completion() {
  std::vector<std::string_view> names;
  std::string cases;
  for (const Command& command : commands()) {
    names.push_back(command.name);
    cases += bash_case(command);
  }
  return fmt::format(kBashScript, fmt::arg("note", kGeneratedNote),
                     fmt::arg("names", fmt::format("{}", fmt::join(names, " "))),
                     fmt::arg("commands", cases));
}

}  // namespace tokenmill
