#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The interface of the plugin that holds libcurl and expat. It is loaded at the first URL. The
// program and the plugin share only inline code.

namespace tokenmill {

struct HttpResponse {
  /// Zero if no answer came.
  long status = 0;
  /// By their names in lower case.
  std::map<std::string, std::string, std::less<>> headers;
  /// Unless HttpRequest::on_body took it.
  std::string body;
  /// The absolute URL of a redirect.
  std::string location;
  /// Why the exchange did not end normally. Empty if it did, or if a callback ended it.
  std::string failure;
  /// Trying again cannot help, as with a bad certificate.
  bool is_failure_permanent = false;
  bool is_unreachable = false;

  [[nodiscard]] bool is_ok() const { return status / 100 == 2; }
  [[nodiscard]] std::string_view header(std::string_view name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

/// What the callbacks throw passes through the plugin unchanged.
struct HttpRequest {
  std::string method = "GET";
  std::string url;
  /// Each is "Name: value".
  std::vector<std::string> headers = {};
  /// If the region is set, the request is signed for S3.
  std::string region = {};
  std::string access_key = {};
  std::string secret_key = {};
  std::string ca_bundle = {};
  /// A transfer that moves no byte for this long has stalled.
  long stall_seconds = 0;
  /// For PUT and POST.
  uint64_t body_size = 0;
  std::function<void(uint64_t offset, std::span<char> buffer)> read_body = {};
  /// If set, it is given the body of a successful answer in pieces. False ends the transfer.
  std::function<bool(const HttpResponse& head, std::string_view bytes)> on_body = {};
  /// Called at least once a second. It may throw.
  std::function<void()> poll = {};
};

/// The elements of an XML document in the order in which they end. Each has its path below the
/// root, such as "Contents/Key", and its text. The root is last, and has its name as its path.
using XmlElements = std::vector<std::pair<std::string, std::string>>;

/// Any thread may call these.
struct Transport {
  /// One attempt. It follows no redirect.
  void (*perform)(const HttpRequest& request, HttpResponse& response);
  /// Leaves `elements` empty unless `text` is a whole document.
  void (*parse_xml)(std::string_view text, XmlElements& elements);
  uint32_t (*crc32)(uint32_t so_far, std::string_view bytes);
};

}  // namespace tokenmill
