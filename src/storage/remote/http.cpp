#include "storage/remote/http.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <thread>

#include "core/error.hpp"
#include "core/machine.hpp"
#include "core/numbers.hpp"
#include "core/plugin.hpp"
#include "core/stop.hpp"
#include "core/utf8.hpp"
#include "storage/remote/settings.hpp"
#include "storage/url.hpp"

namespace tokenmill {
namespace {

// With these, the pauses of a request add up to about two minutes.
constexpr int kMaxAttempts = 16;
constexpr double kFirstPause = 0.1;
constexpr double kLongestPause = 20;
// A host that has never answered is more likely misspelt than busy.
constexpr int kMaxAttemptsIfUnknown = 5;
constexpr int kMaxAttemptsToCleanUp = 4;
constexpr int kMaxStalls = 6;

bool is_transient(long status) {
  return status == 408 || status == 429 || (status >= 500 && status != 501 && status != 505);
}

// The wait that the server asks for, in Retry-After or as "t" in the hub's RateLimit.
double requested_pause(const HttpResponse& response) {
  constexpr uint64_t kLongestRequested = 600;
  std::string_view seconds = response.header("retry-after");
  const std::string_view limit = response.header("ratelimit");
  if (const size_t at = limit.find(";t="); response.status == 429 && at != std::string_view::npos) {
    seconds = limit.substr(at + 3, limit.find(';', at + 3) - (at + 3));
  }
  return static_cast<double>(std::min(parse_count(seconds).value_or(0), kLongestRequested));
}

// The jitter keeps ranks that failed together from trying again together.
void back_off(int failures, double at_least, const std::function<void()>& poll) {
  using Clock = std::chrono::steady_clock;
  const double jitter = 0.5 + static_cast<double>(random_token() % 1024) / 2048;
  const std::chrono::duration<double> pause(
      at_least + jitter * std::min(kLongestPause, std::ldexp(kFirstPause, failures - 1)));
  for (const Clock::time_point start = Clock::now(); Clock::now() - start < pause;) {
    poll();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

// "https://host:port", with no user or password.
std::string server_of(std::string_view url) {
  const std::string shown = without_secrets(url);
  return shown.substr(0, shown.find('/', shown.find("://") + 3));
}

}  // namespace

const Transport& transport() {
  static const Transport* const loaded = reinterpret_cast<const Transport* (*)()>(
      function_in_plugin(TOKENMILL_HTTP_PLUGIN, "tokenmill_transport", "a path is a URL"))();
  return *loaded;
}

HttpResponse send_with_retries(const HttpCall& call) {
  static std::atomic<bool> has_had_answer = false;
  const auto poll = [&] {
    if (!call.is_cleanup) throw_if_stop_requested();
    if (call.request.poll) call.request.poll();
  };
  const auto stall_seconds = static_cast<long>(seconds_from("TOKENMILL_STALL_SECONDS", 10));
  for (int failures = 0, stalls = 0;;) {
    poll();
    HttpRequest request = call.request;
    request.poll = poll;
    // The server may be slow and not stalled, so each attempt waits longer.
    request.stall_seconds = stall_seconds * (1 + stalls);
    request.ca_bundle = first_variable({"CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"});
    if (call.prepare) call.prepare(request);
    if (!is_web_url(request.url)) {
      throw IoError(
          "cannot {}: its server's address does not start with https:// or http://; "
          "check the endpoint",
          call.task);
    }
    const uint64_t reached = call.progress ? call.progress() : 0;
    const auto started = std::chrono::steady_clock::now();
    HttpResponse response;
    transport().perform(request, response);
    if (response.status != 0) has_had_answer = true;

    std::string fault = response.failure;
    if (is_transient(response.status)) fault = describe_status(response);
    if (fault.empty() && call.find_fault) fault = call.find_fault(response);
    if (fault.empty()) return response;

    ++failures;
    if (std::chrono::steady_clock::now() - started >= std::chrono::seconds(stall_seconds)) ++stalls;
    if (call.progress && call.progress() > reached) failures = stalls = 0;
    int attempts = call.is_cleanup ? kMaxAttemptsToCleanUp : kMaxAttempts;
    if (response.is_unreachable && !has_had_answer) attempts = kMaxAttemptsIfUnknown;
    if (response.is_failure_permanent || failures >= attempts || stalls >= kMaxStalls) {
      throw IoError(
          "cannot {}: {}, from {}, after {}; {}", call.task, fault, server_of(request.url),
          format_count(std::max(failures, 1), "attempt"),
          response.is_failure_permanent
              ? "check the address, and name a private certificate in CURL_CA_BUNDLE (for "
                "S3, AWS_CA_BUNDLE)"
              : "check the address and the network, and run the same command again");
    }
    back_off(failures, requested_pause(response), poll);
  }
}

HttpResponse send_and_follow(HttpCall& call, std::string_view origin,
                             const std::string& private_header) {
  constexpr int kMaxRedirects = 10;
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    HttpCall step = call;
    if (!private_header.empty() && call.request.url.starts_with(origin)) {
      step.request.headers.push_back(private_header);
    }
    HttpResponse response = send_with_retries(step);
    if (response.status / 100 != 3 || response.location.empty()) return response;
    if (!response.location.starts_with("https://") &&
        !(response.location.starts_with("http://") && call.request.url.starts_with("http://"))) {
      throw IoError("cannot {}: {} redirects it to an address that is not https; check the URL",
                    call.task, server_of(call.request.url));
    }
    call.request.url = response.location;
  }
  throw IoError("cannot {}: it is redirected over {} times; check the URL", call.task,
                kMaxRedirects);
}

std::string header_line(std::string_view name, std::string_view value, std::string_view source) {
  if (std::ranges::any_of(value, [](char byte) { return byte < ' ' || byte > '~'; })) {
    throw Error("{} holds a line end or another character that a token cannot have; copy it again",
                source);
  }
  return fmt::format("{}: {}", name, value);
}

std::string describe_status(const HttpResponse& response, std::string_view code) {
  if (code.empty()) return fmt::format("HTTP {}", response.status);
  return fmt::format("HTTP {} ({})", response.status, printable(code.substr(0, 60)));
}

}  // namespace tokenmill
