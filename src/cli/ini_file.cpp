#include "cli/ini_file.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "storage/file.hpp"

namespace tokenmill {
namespace {

bool is_comment_or_blank(std::string_view text) {
  return text.empty() || text.front() == '#' || text.front() == ';';
}

// Quotes keep everything between them. Without, a '#' or ';' after a space starts a comment.
std::optional<std::string_view> value_in(std::string_view text) {
  if (text.starts_with('"') || text.starts_with('\'')) {
    const size_t close = text.find(text.front(), 1);
    if (close == std::string_view::npos || !is_comment_or_blank(trimmed(text.substr(close + 1)))) {
      return {};
    }
    return text.substr(1, close - 1);
  }
  for (size_t at = 1; at < text.size(); ++at) {
    const bool after_space = text[at - 1] == ' ' || text[at - 1] == '\t';
    if (after_space && is_comment_or_blank(text.substr(at))) return trimmed(text.substr(0, at));
  }
  return text;
}

std::string content_of(const std::string& path) {
  try {
    if (File::open(path).stamp().size > kMiB) {
      throw Error("{} is too large for a config file; list many inputs with input = @FILE", path);
    }
    return read_file(path);
  } catch (const Error& error) {
    throw UsageError("{}", error.what());
  }
}

}  // namespace

std::vector<IniEntry> read_ini_file(const std::string& path) {
  const std::string content = content_of(path);
  if (!is_valid_utf8(content) || content.find('\0') != std::string::npos) {
    throw UsageError("{} is not UTF-8 text; save it as UTF-8", path);
  }
  std::vector<IniEntry> entries;
  std::string_view rest = content;
  for (size_t number = 1; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<size_t>(1, rest.size()));
    line = trimmed(skip_bom(line));
    if (is_comment_or_blank(line) || line.front() == '[') continue;

    const size_t equals = line.find('=');
    const auto value = equals == std::string_view::npos
                           ? std::nullopt
                           : value_in(trimmed(line.substr(equals + 1)));
    if (!value) {
      throw UsageError(R"({}, line {}: expected key = value or key = "value")", path, number);
    }
    std::string key = lowercase_ascii(trimmed(line.substr(0, equals)));
    std::replace(key.begin(), key.end(), '_', '-');
    entries.push_back({std::move(key), std::string(*value), number});
  }
  return entries;
}

}  // namespace tokenmill
