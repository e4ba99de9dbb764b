#include "cli/manual/values.hpp"

#include <algorithm>
#include <utility>

#include "cli/command_line.hpp"
#include "cli/manual/text.hpp"
#include "core/error.hpp"

namespace tokenmill {
namespace {

// The parser alone knows a flag's choices, and Settings::choice lists them when it refuses a value.
// `flag` has its dashes, and `arguments` must leave the parser nothing else to refuse first.
std::vector<std::string> choices_after(std::vector<std::string> arguments,
                                       const std::string& flag) {
  arguments.push_back(flag + "=?");
  try {
    parse_command_line(arguments);
  } catch (const Error& error) {
    const std::string opening = flag + " takes one of ";
    const std::string_view message = error.what();
    if (message.starts_with(opening)) {
      return split_at(message.substr(0, message.rfind(", not ")).substr(opening.size()), ", ");
    }
  }
  return {};
}

// The synopsis, filled in. Where there are no choices, 1000 does as a count, a size and a path.
std::vector<std::string> min_arguments(const Command& command) {
  std::vector<std::string> arguments{std::string(command.name)};
  for (const std::string& word : split_at(command.synopsis, " ")) {
    arguments.push_back(word.starts_with("--") ? word : "1000");
  }
  for (size_t i = 0; i + 1 < arguments.size(); ++i) {
    if (!arguments[i].starts_with("--")) continue;
    const std::vector<std::string> choices = choices_after(arguments, arguments[i]);
    if (!choices.empty()) arguments[i + 1] = choices.front();
  }
  return arguments;
}

std::vector<std::string> choices_of(const Command& command, const Flag& flag) {
  std::vector<std::string> arguments = min_arguments(command);
  const std::span<const Flag> of_templates = flags_of_templates();
  if (command.find("template") != nullptr &&
      std::any_of(of_templates.begin(), of_templates.end(),
                  [&](const Flag& other) { return other.name == flag.name; })) {
    arguments.emplace_back("--template=default");
  }
  return choices_after(std::move(arguments), fmt::format("--{}", flag.name));
}

}  // namespace

Values values_of(const Command& command, const Flag& flag) {
  if (flag.value.empty()) return {};
  if (flag.name == "template") return {split_at(TOKENMILL_TEMPLATES, " "), Paths::all};
  if (flag.value == "DIR") return {{}, Paths::folders};
  // The PATH of a field is one inside a record.
  if (flag.value == "FILE" || (flag.value == "PATH" && !flag.name.ends_with("field"))) {
    return {{}, Paths::all};
  }
  if (flag.value.find('|') != std::string_view::npos) return {split_at(flag.value, "|")};
  return {choices_of(command, flag)};
}

Paths operands_of(const Command& command) {
  return command.synopsis.starts_with("DIR") ? Paths::folders : Paths::all;
}

}  // namespace tokenmill
