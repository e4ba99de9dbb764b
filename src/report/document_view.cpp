#include "report/document_view.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "core/numbers.hpp"
#include "core/utf8.hpp"

namespace tokenmill {
namespace {

// Corpus text keeps its lines and tabs, but may not steer the terminal.
std::string printable_lines(std::string_view text) {
  std::string shown;
  for (size_t end = 0; (end = text.find_first_of("\n\t")) != std::string_view::npos;) {
    shown += printable(text.substr(0, end)) + text[end];
    text.remove_prefix(end + 1);
  }
  return shown + printable(text);
}

constexpr std::array<std::string_view, 4> kMediaKinds{"image", "video", "first frame", "frame"};

// A long run of one token, as an image is, is shown once with its count.
std::string decode_briefly(const Tokenizer& tokenizer, std::span<const TokenId> ids) {
  constexpr ptrdiff_t kLongRun = 16;
  std::string text;
  auto shown = ids.begin();
  for (auto run = ids.begin(), end = run; run != ids.end(); run = end) {
    end = std::find_if(run, ids.end(), [&](TokenId id) { return id != *run; });
    if (end - run < kLongRun) continue;
    text += fmt::format("{}(x{})", tokenizer.decode({shown, run + 1}, true), end - run);
    shown = end;
  }
  return text + tokenizer.decode({shown, ids.end()}, true);
}

// Each run of the mask, with a mark before every line.
std::string show_masked(const Tokenizer& tokenizer, const Document& document) {
  const std::vector<uint8_t>& mask = document.mask;
  std::string text = fmt::format("Trained on: {}, the lines with +\n",
                                 format_count(std::count(mask.begin(), mask.end(), 1), "token"));
  for (const auto& [path, kind, grid, content] : document.media) {
    text += fmt::format("Media: {} ({}, {} patches)\n", printable(path),
                        kMediaKinds.at(static_cast<size_t>(kind)), fmt::join(grid, " x "));
  }
  for (auto first = mask.begin(); first != mask.end();) {
    const auto last = std::find(first, mask.end(), 1 - *first);
    const std::string mark = *first != 0 ? "\n+ " : "\n  ";
    const auto ids = std::span(document.ids).subspan(first - mask.begin(), last - first);
    text += mark;
    const std::string lines = printable_lines(decode_briefly(tokenizer, ids));
    for (const char& byte : lines) {
      text += byte != '\n' ? std::string(1, byte) : (&byte == &lines.back() ? "\\n" : "\\n" + mark);
    }
    first = last;
  }
  return text;
}

}  // namespace

nlohmann::ordered_json document_json(const Tokenizer& tokenizer, const Document& document) {
  nlohmann::ordered_json json{{"file", document.origin.path},
                              {"position", document.origin.position},
                              {"text", tokenizer.decode(document.ids, !document.mask.empty())},
                              {"ids", document.ids}};
  for (const auto& [name, value] : document.fields) {
    // JSON has no infinity, so a value with one stays text.
    const auto parsed = nlohmann::ordered_json::parse(value, nullptr, false);
    json["fields"][name] = parsed.is_discarded() ? nlohmann::ordered_json(value) : parsed;
  }
  if (document.mask.empty()) return json;
  json["loss_mask"] = document.mask;
  json["media"] = nlohmann::ordered_json::array();
  for (const auto& [path, kind, grid, content] : document.media) {
    json["media"].push_back(
        {{"path", path}, {"kind", kMediaKinds.at(static_cast<size_t>(kind))}, {"grid", grid}});
  }
  return json;
}

std::string describe_document(const Tokenizer& tokenizer, const Document& document) {
  constexpr size_t kIdsShown = 16;
  const std::span<const TokenId> ids = document.ids;
  const std::string shown = ids.size() <= kIdsShown
                                ? fmt::format("{}", fmt::join(ids, " "))
                                : fmt::format("{} ... {}", fmt::join(ids.first(kIdsShown - 4), " "),
                                              fmt::join(ids.last(4), " "));
  std::string fields;
  for (const auto& [name, value] : document.fields) {
    fields += fmt::format("Field {}: {}\n", printable(name), printable_json(value));
  }
  return fmt::format("from {}, position {}\n{}Ids: {}\n{}\n", printable(document.origin.path),
                     document.origin.position, fields, shown,
                     document.mask.empty() ? '\n' + printable_lines(tokenizer.decode(ids))
                                           : show_masked(tokenizer, document));
}

}  // namespace tokenmill
