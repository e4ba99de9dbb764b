#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <string_view>

#include "cli/manual/manual.hpp"
#include "cli/manual/text.hpp"
#include "cli/manual/values.hpp"

namespace tokenmill {
namespace {

constexpr std::string_view kZshScript = R"zsh(#compdef tokenmill
# {note}

if ((CURRENT == 2)); then
  local -a subcommands=(
{names}  )
  _arguments '--help[list the commands]' '--version[show the version]' \
    '1:command:{{_describe command subcommands}}'
  return
fi

shift words
((CURRENT--))
local curcontext=${{curcontext%:*:*}}:tokenmill-$words[1]:
case $words[1] in
{commands}esac
)zsh";

// For a description, inside single quotes.
std::string for_zsh(std::string_view text) {
  return escaped(
      text, {{'\'', R"('\'')"}, {'\\', R"(\\)"}, {'[', R"(\[)"}, {']', R"(\])"}, {':', R"(\:)"}});
}

std::string zsh_action(const Values& values) {
  if (values.words.empty()) {
    if (values.paths == Paths::none) return " ";
    return values.paths == Paths::folders ? "_files -/" : "_files";
  }
  std::string words = fmt::format("({})", fmt::join(values.words, " "));
  if (values.paths == Paths::none) return words;
  return fmt::format(R"({{_alternative "names\:name\:{}" "files\:file\:_files"}})", words);
}

std::string zsh_case(const Command& command) {
  std::string text = fmt::format("  {})\n    _arguments -S \\\n", command.name);
  for (const Option& option : command.options) {
    std::string rest = fmt::format("[{}]", for_zsh(option.description()));
    const bool has_value = option.takes_value();
    if (has_value) {
      rest += fmt::format(":{}:{}", for_zsh(option.placeholder), zsh_action(values_of(option)));
    }
    text += fmt::format("      '{}--{}{}{}' \\\n", option.repeats ? "*" : "", option.name,
                        has_value ? "=" : "", rest);
    if (option.letter != 0) {
      text += fmt::format("      '-{}{}{}' \\\n", option.letter, has_value ? "+" : "", rest);
    }
  }
  return text + fmt::format("      '*:path:{}'\n    ;;\n", zsh_action({{}, operands_of(command)}));
}

}  // namespace

std::string zsh_completion() {
  std::string names;
  std::string cases;
  for (const Command& command : commands()) {
    names += fmt::format("    '{}:{}'\n", command.name, for_zsh(command.purpose));
    cases += zsh_case(command);
  }
  return fmt::format(kZshScript, fmt::arg("note", kGeneratedNote), fmt::arg("names", names),
                     fmt::arg("commands", cases));
}

}  // namespace tokenmill
