#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// A path may be a URL. The storage module then reaches it over the network.

namespace tokenmill {

/// Whether it starts with s3://, hf://, https:// or http://.
bool is_url_text(std::string_view path);
inline bool is_url(const std::filesystem::path& path) { return is_url_text(path.native()); }
inline bool is_s3_url(std::string_view path) { return path.starts_with("s3://"); }
inline bool is_hub_url(std::string_view path) { return path.starts_with("hf://"); }
inline bool is_web_url(std::string_view path) {
  return path.starts_with("https://") || path.starts_with("http://");
}

/// A web URL without its user, password and query, any of which can be a secret. Only this form
/// may be stored or shown. Any other path is returned as it is.
std::string without_secrets(std::string_view path);

/// The path from the root, in its shortest form. A URL is returned as it is.
std::string absolute_path(const std::filesystem::path& folder, std::string_view path);

/// Escapes all but letters, digits, "-._~" and the bytes in `kept`.
std::string percent_encode(std::string_view text, std::string_view kept = "");
std::string percent_decode(std::string_view text);

}  // namespace tokenmill
