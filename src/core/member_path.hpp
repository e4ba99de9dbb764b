#pragma once

#include <string_view>
#include <vector>

namespace tokenmill {

/// The origin of a document in an archive is "ARCHIVE::MEMBER".
inline constexpr std::string_view kBeforeMember = "::";

/// The files that such an origin may name. Any name can have "::" in it, so there may be several.
inline std::vector<std::string_view> files_named_by(std::string_view origin) {
  std::vector<std::string_view> files{origin};
  for (size_t at = 0; (at = origin.find(kBeforeMember, at + 1)) != std::string_view::npos;) {
    files.push_back(origin.substr(0, at));
  }
  return files;
}

}  // namespace tokenmill
