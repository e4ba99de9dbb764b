#include "storage/remote/hub.hpp"

#include <simdjson.h>

#include "core/error.hpp"
#include "core/utf8.hpp"
#include "storage/pending_file.hpp"
#include "storage/remote/redirect_cache.hpp"
#include "storage/remote/settings.hpp"
#include "storage/remote/store.hpp"
#include "storage/storage.hpp"
#include "storage/url.hpp"

namespace tokenmill {
namespace {

// The URL of the next page, from: Link: <URL>; rel="next"
std::string next_page(const HttpResponse& response) {
  const std::string_view links = response.header("link");
  const size_t end = links.rfind('>', links.find("rel=\"next\""));
  const size_t start = links.rfind('<', end);
  if (links.find("rel=\"next\"") == links.npos || end == links.npos || start == links.npos)
    return {};
  return std::string(links.substr(start + 1, end - start - 1));
}

class HubStore final : public Store {
 public:
  HubStore() : endpoint_(first_variable({"HF_ENDPOINT"})) {
    if (endpoint_.empty()) endpoint_ = "https://huggingface.co";
    endpoint_.erase(endpoint_.find_last_not_of('/') + 1);
    origin_ = endpoint_.substr(0, endpoint_.find('/', endpoint_.find("://") + 3)) + '/';
    std::string token = first_variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
    fs::path file = first_variable({"HF_TOKEN_PATH"});
    if (file.empty()) file = hub_home() / "token";
    if (token.empty() && try_stat_file(file)) {
      token = trimmed(read_file(file));
      token_source_ = file;
    }
    if (!token.empty())
      token_header_ = header_line("Authorization", "Bearer " + token, token_source_);
  }

  [[nodiscard]] std::string api_url(const HubRepository& repository, std::string_view verb) const {
    return fmt::format("{}/api/{}/{}/{}/{}", endpoint_, repository.kind, repository.id, verb,
                       percent_encode(repository.revision));
  }

  [[nodiscard]] std::string file_url(const HubRepository& repository, std::string_view path) const {
    return fmt::format("{}/{}{}/resolve/{}/{}", endpoint_,
                       repository.kind == "models" ? "" : repository.kind + '/', repository.id,
                       percent_encode(repository.revision), percent_encode(path, "/"));
  }

  HttpResponse send_to(HttpCall call) {
    check_online(call.task);
    return send_and_follow(call, origin_, token_header_);
  }

  // A failed answer is returned, and leaves `json` as it is.
  HttpResponse get_json(const std::string& task, const std::string& url,
                        simdjson::dom::parser& parser, simdjson::dom::element& json) {
    HttpResponse response = send_to({task, {.url = url}});
    if (!response.is_ok() || parser.parse(response.body).get(json) == simdjson::SUCCESS) {
      return response;
    }
    throw_strange_answer(task);
  }

  [[noreturn]] void throw_strange_answer(const std::string& task) const {
    throw IoError("cannot {}: {} does not answer as the hub does; check HF_ENDPOINT and any proxy",
                  task, without_secrets(endpoint_));
  }

  void list(const std::string& folder, ListDepth depth, const ObjectVisitor& visit) override {
    const auto [repository, path] = HubUrl::parse(folder);
    const std::string task = "list " + folder;
    const std::string prefix = path.empty() ? "" : path + '/';
    const std::string first_page =
        fmt::format("{}{}{}?recursive={}", api_url(repository, "tree"), path.empty() ? "" : "/",
                    percent_encode(path, "/"), depth == ListDepth::all_objects);
    simdjson::dom::parser parser;
    for (std::string url = first_page; !url.empty();) {
      simdjson::dom::element page;
      const HttpResponse response = get_json(task, url, parser, page);
      if (!response.is_ok() && url == first_page && is_missing(response)) return;
      if (!response.is_ok()) refuse(task, response);
      simdjson::dom::array entries;
      if (page.get(entries) != simdjson::SUCCESS) throw_strange_answer(task);
      for (const simdjson::dom::element entry : entries) {
        std::string_view name;
        std::string_view type;
        uint64_t size = 0;
        if (entry["path"].get(name) != simdjson::SUCCESS ||
            entry["type"].get(type) != simdjson::SUCCESS ||
            (type == "file" && entry["size"].get(size) != simdjson::SUCCESS)) {
          throw_strange_answer(task);
        }
        if (!name.starts_with(prefix) || (type != "file" && depth != ListDepth::children)) continue;
        ListedObject object{name.substr(prefix.size()), {}};
        if (type == "file")
          object.stamp = {size, size == 0 ? 0 : version_of_etag(repository.revision)};
        if (!visit(object)) return;
      }
      url = next_page(response);
      if (url.starts_with('/')) url = origin_ + url.substr(1);
    }
  }

  [[noreturn]] void refuse(const std::string& task, const HttpResponse& response) override {
    const std::string_view code = response.header("x-error-code");
    std::string_view advice = "check the name, and that the token may read it";
    if (token_header_.empty()) advice = "check the name, and for a private repository set HF_TOKEN";
    if (code == "GatedRepo") advice = "accept its terms on the hub, and set HF_TOKEN to your token";
    if (code == "RevisionNotFound") advice = "check the revision after the @";
    if (code == "EntryNotFound") advice = "check the path";
    if (code == "EgressLimitReached") advice = "run the same command again later";
    throw IoError("cannot {}: {}, from {}, with {}; {}", task, describe_status(response, code),
                  without_secrets(endpoint_),
                  token_header_.empty() ? "no token" : "the token in " + token_source_, advice);
  }

 private:
  static void check_online(const std::string& task) {
    if (is_hub_offline()) throw Error("cannot {} while HF_HUB_OFFLINE is set; unset it", task);
  }

  HttpResponse send(const std::string& url, HttpCall call) override {
    check_online(call.task);
    const auto [repository, path] = HubUrl::parse(url);
    call.request.url = file_url(repository, path);
    return redirects_.send(call, origin_, token_header_);
  }

  bool is_missing(const HttpResponse& response) override {
    const std::string_view code = response.header("x-error-code");
    return response.status == 404 && (code.empty() || code == "EntryNotFound");
  }

  // A file of one commit never changes.
  uint64_t version_of(const std::string& url, const HttpResponse& /*response*/) override {
    return version_of_etag(HubUrl::parse(url).repository.revision);
  }

  std::string endpoint_;
  std::string origin_;
  std::string token_header_;
  std::string token_source_ = "HF_TOKEN";
  RedirectCache redirects_;
};

HubStore& hub() {
  static HubStore store;
  return store;
}

}  // namespace

Store& hub_store() { return hub(); }

fs::path hub_home() {
  if (std::string home = first_variable({"HF_HOME"}); !home.empty()) return home;
  const fs::path cache = first_variable({"XDG_CACHE_HOME"});
  return (cache.empty() ? fs::path(first_variable({"HOME"})) / ".cache" : cache) / "huggingface";
}

bool is_hub_offline() {
  const std::string value =
      lowercase_ascii(first_variable({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

HubSnapshot look_up(const HubRepository& repository) {
  const bool is_model = repository.kind == "models";
  const std::string task =
      fmt::format("find {} {}{} on the hub", is_model ? "the model" : "the dataset", repository.id,
                  repository.revision == "main" ? "" : '@' + repository.revision);
  simdjson::dom::parser parser;
  simdjson::dom::element info;
  const HttpResponse response = hub().get_json(
      task, hub().api_url(repository, "revision") + (is_model ? "" : "?expand=sha"), parser, info);
  if (!response.is_ok()) hub().refuse(task, response);
  std::string_view commit;
  if (info["sha"].get(commit) != simdjson::SUCCESS || !is_commit(commit)) {
    hub().throw_strange_answer(task);
  }
  HubSnapshot snapshot{std::string(commit), {}};
  simdjson::dom::array files;
  if (!is_model || info["siblings"].get(files) != simdjson::SUCCESS) return snapshot;
  for (const simdjson::dom::element file : files) {
    std::string_view name;
    if (file["rfilename"].get(name) != simdjson::SUCCESS) hub().throw_strange_answer(task);
    snapshot.files.emplace_back(name);
  }
  return snapshot;
}

std::string pin_hub_url(std::string_view url, HubCommits& commits) {
  const auto [repository, path] = HubUrl::parse(url);
  if (!commits.contains(repository.key())) {
    commits.emplace(repository.key(), look_up(repository).commit);
  }
  return fmt::format("hf://datasets/{}@{}{}{}", repository.id, commits.at(repository.key()),
                     path.empty() ? "" : "/", path);
}

void download(const HubRepository& repository, const std::string& path, const fs::path& target,
              uint64_t max_bytes) {
  PendingFile pending(target);
  uint64_t size = 0;
  HttpCall call{fmt::format("download {} of {}", path, repository.id)};
  call.request.url = hub().file_url(repository, path);
  call.prepare = [&](HttpRequest& /*request*/) { pending.file().resize(size = 0); };
  call.request.on_body = [&](const HttpResponse& /*head*/, std::string_view bytes) {
    if (size + bytes.size() > max_bytes) {
      throw Error("{} of {} is over {}, too large for a tokenizer; check --tokenizer", path,
                  repository.id, format_size(max_bytes));
    }
    pending.file().write_at(size, bytes);
    size += bytes.size();
    return true;
  };
  const HttpResponse response = hub().send_to(call);
  if (!response.is_ok()) hub().refuse(call.task, response);
  pending.commit();
}

}  // namespace tokenmill
