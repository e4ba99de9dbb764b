#include "input/formats/format.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/numbers.hpp"
#include "input/formats/detection.hpp"
#include "input/input_list.hpp"

namespace tokenmill {
namespace {

template <class Matches>
const InputFormat* first_format(Matches matches) {
  for (const InputFormat* format : kInputFormats) {
    if (matches(*format)) return format;
  }
  return nullptr;
}

}  // namespace

bool has_word(std::string_view list, std::string_view word) {
  while (!list.empty()) {
    const std::string_view first = list.substr(0, list.find(' '));
    if (first == word) return true;
    list.remove_prefix(std::min(first.size() + 1, list.size()));
  }
  return false;
}

uint8_t index_of(const InputFormat& format) {
  return narrow<uint8_t>(std::find(kInputFormats.begin(), kInputFormats.end(), &format) -
                         kInputFormats.begin());
}

std::vector<std::string_view> format_names() {
  std::vector<std::string_view> names;
  names.reserve(kInputFormats.size());
  for (const InputFormat* format : kInputFormats) {
    if (!format->is_archive) names.push_back(format->name);
  }
  return names;
}

const InputFormat* format_by_name(std::string_view name) {
  return first_format([&](const InputFormat& format) { return format.name == name; });
}

const InputFormat* format_by_extension(std::string_view extension) {
  return first_format(
      [&](const InputFormat& format) { return has_word(format.extensions, extension); });
}

const InputFormat* format_by_signature(std::string_view head) {
  return first_format([&](const InputFormat& format) {
    return format.has_signature != nullptr && format.has_signature(head);
  });
}

uint64_t advised_memory(const InputList& inputs) {
  uint64_t bytes = 0;
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    const InputFormat* const format = FileHead(inputs.path(input), {}).named;
    if (format != nullptr) bytes = std::max(bytes, format->advised_memory);
  }
  return bytes;
}

std::string describe_files(const InputList& inputs) {
  std::array<uint64_t, kInputFormats.size()> counts{};
  for (const InputList::Entry& entry : inputs.entries()) ++counts.at(entry.shape.format);
  std::vector<std::string> kinds;
  for (size_t step = 1; step <= counts.size(); ++step) {
    const size_t format = step % counts.size();  // Plain text is named last.
    if (counts[format] == 0) continue;
    kinds.push_back(
        format_count(counts[format], fmt::format("{} file", kInputFormats[format]->title)));
  }
  return fmt::format("{}", fmt::join(kinds, " and "));
}

}  // namespace tokenmill
