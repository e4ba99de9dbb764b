#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "storage/remote/transport.hpp"

namespace tokenmill {

/// A request, and how to repeat it.
struct HttpCall {
  /// What a message says could not be done, such as "read s3://bucket/key". It holds no secret.
  std::string task;
  HttpRequest request = {};
  /// Runs on a copy of the request before each attempt.
  std::function<void(HttpRequest&)> prepare = {};
  /// Why an answer must be asked for again, although its status does not say so. Empty if not.
  std::function<std::string(const HttpResponse&)> find_fault = {};
  /// If set, it says how far the transfer has come. An attempt that moved it on is no failure.
  std::function<uint64_t()> progress = {};
  /// A last step of cleaning up. It runs after a stop request too, and soon gives up.
  bool is_cleanup = false;
};

/// Loads the plugin if it is not loaded yet.
const Transport& transport();

/// Repeats the request, with backoff, after a reset, a stall, a short body, 408, 429 or 5xx.
/// Returns any other answer. Throws IoError when it gives up, and Stopped at a stop request.
HttpResponse send_with_retries(const HttpCall& call);

/// The same, but it follows redirects. `private_header` goes only to URLs that start with `origin`.
/// `call.request.url` becomes the URL that answered.
HttpResponse send_and_follow(HttpCall& call, std::string_view origin = {},
                             const std::string& private_header = {});

/// "NAME: VALUE". Throws if the value could end the header, and names `source` as its origin.
std::string header_line(std::string_view name, std::string_view value, std::string_view source);

/// "HTTP 403", or with the server's code for the error, "HTTP 403 (AccessDenied)".
std::string describe_status(const HttpResponse& response, std::string_view code = {});

}  // namespace tokenmill
