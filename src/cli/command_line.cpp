#include "cli/command_line.hpp"

#include <algorithm>
#include <boost/program_options.hpp>
#include <set>
#include <utility>
#include <vector>

#include "cli/help.hpp"
#include "cli/ini_file.hpp"
#include "core/suggestion.hpp"
#include "pipeline/remote_use.hpp"

namespace tokenmill {
namespace {

namespace po = boost::program_options;

template <class Named>
std::string suggest(std::string_view word, const Named& all, std::string_view prefix = "") {
  std::vector<std::string_view> names;
  names.reserve(all.size());
  for (const auto& each : all) names.push_back(each.name);
  return did_you_mean(word, names, prefix);
}

void read_command_line(std::span<const std::string> arguments, OptionValues& values) {
  po::options_description described;
  for (const Option& option : values.table()) {
    std::string name(option.name);
    if (option.letter != 0) name += {',', option.letter};
    if (option.takes_value()) {
      described.add_options()(name.c_str(), po::value<std::string>(), "");
    } else {
      described.add_options()(name.c_str(), "");
    }
  }
  // No abbreviations: one that works today would break when an option is added.
  constexpr int kStyle =
      po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
  const po::parsed_options parsed =
      po::command_line_parser(std::vector(arguments.begin(), arguments.end()))
          .options(described)
          .style(kStyle)
          .run();
  for (const po::option& option : parsed.options) {
    if (option.position_key >= 0) {
      values.add_operand(option.value.front());
    } else if (const std::string& word = option.original_tokens.front();
               word.find('=') == 2 && !option.value.empty()) {
      values.add(option.string_key, word.substr(3));  // As in -o=out, where Boost keeps the "=".
    } else {
      values.add(option.string_key, option.value.empty() ? "true" : option.value.front());
    }
  }
}

void read_config(const Command& command, const std::string& path, OptionValues& values,
                 std::vector<std::string>& warnings) {
  const OptionValues command_line = values;
  std::set<std::string> seen;
  for (const IniEntry& entry : read_ini_file(path)) {
    if (entry.key == "input") {
      if (command_line.operands().empty()) values.add_operand(entry.value);
      continue;
    }
    const std::string place = fmt::format("{}, line {}: ", path, entry.line);
    const Option* option = find_option(command.options, entry.key);
    if (option == nullptr || entry.key == "config" || entry.key == "help") {
      throw UsageError("{}no option \"{}\"; the keys are input and those of tokenmill {} --help{}",
                       place, entry.key, command.name,
                       option == nullptr ? suggest(entry.key, command.options) : "");
    }
    const bool is_first = seen.insert(entry.key).second;
    if (!option->repeats && !is_first) {
      throw UsageError("{}{} is given a second time; remove one", place, entry.key);
    }
    if (!command_line.is_given(entry.key)) {
      values.add(entry.key, entry.value, place);
    } else if (option->repeats && is_first) {
      warnings.push_back(fmt::format(
          "warning: --{0} replaces the values of {0} in {1}; to use both, give all in one place",
          entry.key, path));
    }
  }
}

}  // namespace

OptionValues read_arguments(const Command& command, std::span<const std::string> arguments,
                            std::vector<std::string>& warnings) {
  OptionValues values(command.options, command.usage());
  try {
    read_command_line(arguments, values);
  } catch (const po::unknown_option& error) {
    const std::string word = error.get_option_name();
    const size_t start = std::min(word.find_first_not_of('-'), word.size());
    throw UsageError("{}; see tokenmill {} --help{}", error.what(), command.name,
                     suggest(word.substr(start, word.find('=') - start), command.options, "--"));
  } catch (const po::error& error) {
    throw UsageError("{}; see tokenmill {} --help", error.what(), command.name);
  }
  if (const OptionValue* path = values.find("config"))
    read_config(command, path->text(), values, warnings);
  return values;
}

std::optional<std::string> requested_text(std::span<const std::string> arguments) {
  if (arguments.empty()) return {};
  const std::string& name = arguments.front();
  if (name == "--help" || name == "-h" || name == "help") return general_help();
  if (name == "--version") return fmt::format("tokenmill {}\n", TOKENMILL_VERSION);
  if (name == "--options-json") return options_as_json();

  const auto command = std::ranges::find(commands(), name, &Command::name);
  if (command == commands().end()) return {};
  OptionValues values(command->options);
  try {
    read_command_line(arguments.subspan(1), values);
  } catch (const po::error&) {
    return {};  // parse_command_line reports it, once for all ranks.
  }
  return values.is_given("help") ? std::optional(help_of(*command)) : std::nullopt;
}

Invocation parse_command_line(std::span<const std::string> arguments) {
  if (arguments.empty()) throw UsageError("no command is given; see tokenmill --help");
  const std::string& name = arguments.front();
  const auto command = std::ranges::find(commands(), name, &Command::name);
  if (command == commands().end())
    throw UsageError("no command \"{}\"; see tokenmill --help{}", name, suggest(name, commands()));
  std::vector<std::string> warnings;
  OptionValues values = read_arguments(*command, arguments.subspan(1), warnings);
  apply_remote_options(values);
  Invocation invocation = command->prepare(values);
  invocation.warnings.insert(invocation.warnings.begin(), warnings.begin(), warnings.end());
  return invocation;
}

}  // namespace tokenmill
