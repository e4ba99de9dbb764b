#include <algorithm>

#include "core/error.hpp"
#include "storage/remote/hub.hpp"
#include "storage/url.hpp"

namespace tokenmill {
namespace {

std::string_view take_until(std::string_view& rest, std::string_view ends) {
  const std::string_view taken = rest.substr(0, rest.find_first_of(ends));
  rest.remove_prefix(taken.size());
  return taken;
}

bool take_prefix(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

}  // namespace

bool is_hub_id(std::string_view text) {
  const auto is_word = [](std::string_view word) {
    return !word.empty() && word.front() != '.' && word.front() != '-' && word.front() != '~' &&
           percent_encode(word) == word;
  };
  const size_t slash = text.find('/');
  return is_word(text.substr(0, slash)) &&
         (slash == std::string_view::npos || is_word(text.substr(slash + 1)));
}

bool is_commit(std::string_view revision) {
  return revision.size() == 40 &&
         revision.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

HubUrl HubUrl::parse(std::string_view url) {
  std::string_view rest = url;
  HubUrl parsed{{"datasets", ""}, ""};
  HubRepository& repository = parsed.repository;
  if (take_prefix(rest, "hf://datasets/")) repository.id = take_until(rest, "/");
  take_prefix(rest, "/");
  repository.id.append("/").append(take_until(rest, "/@"));
  if (take_prefix(rest, "@")) {
    // These revisions have slashes. Any other must have them escaped.
    repository.revision.clear();
    for (const std::string_view start : {"refs/convert/", "refs/pr/"}) {
      if (repository.revision.empty() && take_prefix(rest, start)) repository.revision = start;
    }
    repository.revision += percent_decode(take_until(rest, "/"));
  }
  if (!is_hub_id(repository.id) || repository.revision.empty()) {
    throw Error("{} names no dataset; write hf://datasets/ORG/NAME[@REVISION]/PATH", url);
  }
  take_prefix(rest, "/");
  parsed.path = rest.substr(0, rest.find_last_not_of('/') + 1);
  return parsed;
}

}  // namespace tokenmill
