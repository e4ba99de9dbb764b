#include "options/option_values.hpp"

#include "core/error.hpp"

namespace tokenmill {

void OptionValues::add(std::string_view name, std::string text, std::string place) {
  const Option* option = find_option(*table_, name);
  if (option == nullptr) throw UsageError("{}no option \"{}\"", place, name);
  std::vector<OptionValue>& values = values_[std::string(name)];
  if (!option->repeats) values.clear();
  values.emplace_back(*option, std::move(text), std::move(place));
}

std::span<const OptionValue> OptionValues::all(std::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) return {};
  return found->second;
}

const OptionValue* OptionValues::find(std::string_view name) const {
  const std::span<const OptionValue> values = all(name);
  return values.empty() ? nullptr : &values.back();
}

bool OptionValues::is_on(std::string_view name) const {
  const OptionValue* value = find(name);
  return value != nullptr && value->is_on();
}

void OptionValues::require(std::string_view name) const {
  if (!is_given(name)) throw UsageError("--{} is missing; usage: {}", name, usage_);
}

void OptionValues::keep_one_of(std::string_view first, std::string_view second) {
  const OptionValue* a = find(first);
  const OptionValue* b = find(second);
  if (a == nullptr || b == nullptr) return;
  if (a->place().empty() == b->place().empty()) {
    throw UsageError("{}--{} and --{} exclude each other; give one", b->place(), first, second);
  }
  values_.erase(std::string(a->place().empty() ? second : first));
}

RecordedOptions OptionValues::recorded() const {
  RecordedOptions recorded;
  for (const Option& option : *table_) {
    if (option.effect == Effect::none) continue;
    std::vector<std::string> texts;
    for (const OptionValue& value : all(option.name)) texts.push_back(value.canonical());
    const std::string usual(option.takes_value() ? option.default_value : "false");
    const bool is_default =
        !usual.empty() && texts == std::vector{OptionValue(option, usual).canonical()};
    if (!texts.empty() && !is_default) recorded.emplace(option.name, std::move(texts));
  }
  return recorded;
}

}  // namespace tokenmill
