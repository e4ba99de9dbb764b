#include "storage/url.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace tokenmill {

bool is_url_text(std::string_view path) {
  if (path.substr(0, 8).find(':') == path.npos) return false;  // Far cheaper, for many files.
  return is_s3_url(path) || is_hub_url(path) || is_web_url(path);
}

std::string without_secrets(std::string_view path) {
  if (!is_web_url(path)) return std::string(path);
  std::string url(path.substr(0, path.find_first_of("?#")));
  const size_t host = url.find("://") + 3;
  const size_t at = url.substr(0, url.find('/', host)).rfind('@');
  if (at != std::string::npos) url.erase(host, at + 1 - host);
  return url;
}

std::string absolute_path(const std::filesystem::path& folder, std::string_view path) {
  if (is_url_text(path)) return std::string(path);
  std::string whole(path.starts_with('/') ? std::string_view() : folder.native());
  if (!whole.empty() && !whole.ends_with('/')) whole += '/';
  whole += path;
  // The library parses a path into its parts, which for a small file costs as much as reading it.
  const auto needs_parsing = [](char a, char b) { return a == '/' && (b == '/' || b == '.'); };
  const bool is_normal = whole.starts_with('/') && std::adjacent_find(whole.begin(), whole.end(),
                                                                      needs_parsing) == whole.end();
  return is_normal ? whole : (folder / path).lexically_normal().string();
}

std::string percent_encode(std::string_view text, std::string_view kept) {
  constexpr std::string_view kUnreserved =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~";
  std::string encoded;
  for (const char byte : text) {
    if (kUnreserved.find(byte) != std::string_view::npos ||
        kept.find(byte) != std::string_view::npos) {
      encoded += byte;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return encoded;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t value = 0;
    const char* const digits = text.data() + at + 1;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, value, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(value) : text[at];
    if (is_escape) at += 2;
  }
  return decoded;
}

}  // namespace tokenmill
