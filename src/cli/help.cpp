#include "cli/help.hpp"

#include <array>
#include <nlohmann/json.hpp>
#include <string_view>

namespace tokenmill {
namespace {

constexpr size_t kIndent = 26;

std::string wrapped(std::string_view text) {
  constexpr size_t kWidth = 80 - kIndent;
  std::string lines;
  while (text.size() > kWidth) {
    const size_t space = text.rfind(' ', kWidth);
    lines += fmt::format("{}\n{:{}}", text.substr(0, space), "", kIndent);
    text.remove_prefix(space + 1);
  }
  return lines.append(text);
}

}  // namespace

std::string general_help() {
  std::string text = "tokenmill turns a corpus into tokens for training.\n\nCommands:\n";
  for (const Command& command : commands()) {
    text += fmt::format("  tokenmill {} {}\n      {}\n", command.name, command.synopsis,
                        command.purpose);
  }
  return text +
         "\ntokenmill COMMAND --help lists a command's options; tokenmill --version the version.\n"
         "Exit status: 0 complete and durable, 1 failed, 2 wrong usage,\n"
         "75 stopped early: run the same command again.\n";
}

std::string help_of(const Command& command) {
  std::string text = fmt::format("Usage: {} [options]\n\n{}\n\n", command.usage(), command.purpose);
  for (const Option& option : command.options) {
    const std::string letter = option.letter != 0 ? fmt::format("-{}, ", option.letter) : "";
    const std::string name = fmt::format("  {}--{} {}", letter, option.name, option.placeholder);
    text += fmt::format("{:{}}{}\n",
                        name.size() < kIndent ? name : fmt::format("{}\n{:{}}", name, "", kIndent),
                        kIndent, wrapped(option.description()));
  }
  if (command.synopsis.starts_with("INPUT")) {
    text +=
        "\nINPUT is a file, a folder, a quoted glob, or @FILE for a list of them.\n"
        "SIZE is written 512M, 2GiB or as bytes; K, M and G are powers of 1,024.\n";
  }
  return text;
}

std::string options_as_json() {
  using Json = nlohmann::ordered_json;
  constexpr std::array kTypeNames{"text", "flag",   "boolean", "count",
                                  "size", "number", "path",    "folder"};
  Json json;
  for (const Command& command : commands()) {
    for (const Option& option : command.options) {
      json[std::string(command.name)][std::string(option.name)] = {
          {"type", kTypeNames.at(static_cast<size_t>(option.type))},
          {"repeats", option.repeats},
          {"choices", option.choices},
          {"default", option.default_value.empty() ? Json() : Json(option.default_value)},
          {"changes_dataset", option.effect != Effect::none},
          {"help", option.help}};
    }
  }
  return json.dump(2) + '\n';
}

}  // namespace tokenmill
