#include "cli/settings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <set>

#include "cli/ini_file.hpp"
#include "core/numbers.hpp"
#include "core/utf8.hpp"

namespace tokenmill {

namespace po = boost::program_options;

Settings::Settings(const Command& command, std::span<const std::string> arguments)
    : command_(command) {
  try {
    read_arguments(arguments);
  } catch (const po::error& error) {
    throw UsageError("{}; see tokenmill {} --help", error.what(), command.name);
  }
  if (const auto path = text("config")) read_config(*path);
}

void Settings::read_arguments(std::span<const std::string> arguments) {
  po::options_description described;
  for (const Flag& flag : command_.flags) {
    std::string name(flag.name);
    if (flag.letter != 0) name += {',', flag.letter};
    if (flag.value.empty()) {
      described.add_options()(name.c_str(), "");
    } else {
      described.add_options()(name.c_str(), po::value<std::string>(), "");
    }
  }
  // No abbreviations: one that works today would break when a flag is added.
  constexpr int kStyle =
      po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
  const po::parsed_options parsed =
      po::command_line_parser(std::vector(arguments.begin(), arguments.end()))
          .options(described)
          .style(kStyle)
          .run();
  for (const po::option& option : parsed.options) {
    if (option.position_key >= 0) {
      operands_.push_back(option.value.front());
    } else if (command_.find(option.string_key)->repeats) {
      lists_[option.string_key].push_back(option.value.front());
    } else {  // The last of a repeated flag counts, so that a wrapper's defaults can be overridden.
      values_[option.string_key] = {option.value.empty() ? "true" : option.value.front(), ""};
    }
  }
}

void Settings::read_config(const std::string& path) {
  const bool has_operands = !operands_.empty();
  std::set<std::string> seen;
  decltype(lists_) lists;
  for (const IniEntry& entry : read_ini_file(path)) {
    const std::string place = fmt::format("{}, line {}: ", path, entry.line);
    if (entry.key == "input") {
      if (!has_operands) operands_.push_back(entry.value);
    } else if (command_.find(entry.key) == nullptr || entry.key == "config" ||
               entry.key == "help") {
      throw UsageError("{}no option \"{}\"; the keys are input and those of tokenmill {} --help",
                       place, entry.key, command_.name);
    } else if (command_.find(entry.key)->repeats) {
      lists[entry.key].push_back(entry.value);
    } else if (!seen.insert(entry.key).second) {
      throw UsageError("{}{} is given a second time; remove one", place, entry.key);
    } else {
      values_.try_emplace(entry.key, Value{entry.value, place});
    }
  }
  lists_.merge(lists);
}

std::vector<std::string> Settings::texts(std::string_view flag) const {
  const auto found = lists_.find(flag);
  return found == lists_.end() ? std::vector<std::string>() : found->second;
}

std::optional<std::string> Settings::text(std::string_view flag, bool may_be_empty) const {
  const auto found = values_.find(flag);
  if (found == values_.end()) return {};
  if (found->second.text.empty() && !may_be_empty) refuse(flag, "a value");
  return found->second.text;
}

std::string Settings::required(std::string_view flag) const {
  if (auto value = text(flag)) return *std::move(value);
  throw UsageError("--{} is missing; usage: tokenmill {} {}", flag, command_.name,
                   command_.synopsis);
}

bool Settings::is_on(std::string_view flag) const {
  constexpr std::array<std::string_view, 8> kWords{"false", "true", "no", "yes",
                                                   "off",   "on",   "0",  "1"};
  return choice(flag, kWords).value_or(0) % 2 == 1;
}

std::optional<uint64_t> Settings::count(std::string_view flag, uint64_t least,
                                        uint64_t most) const {
  const auto value = text(flag);
  if (!value) return {};
  const auto number = parse_count(*value);
  if (!number || *number < least || *number > most) {
    refuse(flag, most == UINT64_MAX ? fmt::format("a whole number from {} up", least)
                                    : fmt::format("a whole number from {} to {}", least, most));
  }
  return number;
}

std::optional<uint64_t> Settings::size(std::string_view flag) const {
  const auto value = text(flag);
  if (!value) return {};
  const auto bytes = parse_size(*value);
  if (!bytes || *bytes == 0) refuse(flag, "a size above zero, such as 4096, 512M or 2GiB");
  return bytes;
}

std::optional<size_t> Settings::choice(std::string_view flag,
                                       std::span<const std::string_view> names) const {
  const auto value = text(flag);
  if (!value) return {};
  const auto found = std::find(names.begin(), names.end(), lowercase_ascii(*value));
  if (found == names.end()) refuse(flag, fmt::format("one of {}", fmt::join(names, ", ")));
  return static_cast<size_t>(found - names.begin());
}

void Settings::keep_one_of(std::string_view first, std::string_view second) {
  const auto a = values_.find(first);
  const auto b = values_.find(second);
  if (a == values_.end() || b == values_.end()) return;
  if (a->second.place.empty() == b->second.place.empty()) {
    throw UsageError("{}--{} and --{} exclude each other; give one", b->second.place, first,
                     second);
  }
  values_.erase(a->second.place.empty() ? b : a);
}

void Settings::refuse(std::string_view flag, std::string_view wanted) const {
  const Value& value = values_.find(flag)->second;
  throw UsageError("{}--{} takes {}, not \"{}\"", value.place, flag, wanted, value.text);
}

}  // namespace tokenmill
