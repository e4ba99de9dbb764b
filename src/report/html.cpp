#include "report/html.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "core/utf8.hpp"

namespace tokenmill {

std::string Html::escape(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      escaped += c;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return escaped;
}

double share_of(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string format_share(double share) {
  if (share <= 0) return "0%";
  if (share >= 1) return "100%";
  if (share < 0.001) return "<0.1%";
  return share > 0.999 ? ">99.9%" : fmt::format("{:.1f}%", 100 * share);
}

Html card(std::string_view id, std::string_view title, std::string_view note, const Html& body) {
  return Html::of("<section id=\"{}\">\n<h2>{}</h2>\n<p>{}</p>\n{}</section>\n", id, title, note,
                  body);
}

Html table_of(std::initializer_list<std::string_view> headings, const Html& rows) {
  Html cells;
  for (const std::string_view heading : headings) cells += Html::of("<th>{}</th>", heading);
  return Html::of(
      "<div "
      "class=\"scroll\"><table>\n<thead><tr>{}</tr></thead>\n<tbody>\n{}</tbody></table></div>\n",
      cells, rows);
}

Html meter(std::string_view label, double share) {
  return Html::of(
      R"({}<svg class="meter" aria-hidden="true"><rect width="{:.1f}%" height="100%"/></svg>)",
      label, 100 * std::clamp(share, 0.0, 1.0));
}

Html name_cell(std::string_view text) {
  constexpr size_t kHalf = 150;
  if (text.size() <= 2 * kHalf) return Html::of(R"(<bdi class="name">{}</bdi>)", text);
  return Html::of(R"(<bdi class="name">{}&hellip;{}</bdi>)",
                  text.substr(0, character_start(text, kHalf)),
                  text.substr(character_start(text, text.size() - kHalf)));
}

Html share_meter(double share) { return meter(format_share(share), share); }

Html source_cell(const SourceTotal& source) {
  Html label = source.name.empty() ? Html::of("<i>all others</i> ") : name_cell(source.name);
  if (source.files > 1) label += Html::of("<small>{}</small>", format_count(source.files, "file"));
  return label;
}

}  // namespace tokenmill
