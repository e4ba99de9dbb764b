#include <curl/curl.h>
#include <expat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>

#include "storage/remote/transport.hpp"

namespace tokenmill {
namespace {

// A libcurl that came in a wheel knows only the certificates of the machine that built it. Null for
// one that finds its own.
const char* system_ca_bundle() {
  const char* own = curl_version_info(CURLVERSION_NOW)->cainfo;
  if (own == nullptr || ::access(own, R_OK) == 0) return nullptr;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem"}) {
    if (::access(path, R_OK) == 0) return path;
  }
  return nullptr;
}

// Far more than a page of any listing.
constexpr size_t kMaxHeldBody = size_t{4} << 20U;

using Easy = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;

// Each idle handle keeps its connections open.
class HandlePool {
 public:
  HandlePool() { curl_global_init(CURL_GLOBAL_DEFAULT); }

  Easy take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) idle_.emplace_back(curl_easy_init(), curl_easy_cleanup);
    Easy easy = std::move(idle_.back());
    idle_.pop_back();
    if (!easy) throw std::bad_alloc();
    return easy;
  }

  void give_back(Easy easy) {
    curl_easy_reset(easy.get());
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(easy));
  }

 private:
  std::mutex mutex_;
  std::vector<Easy> idle_;
};

// One request and its answer. No exception may pass through libcurl, so it waits here.
class Exchange {
 public:
  Exchange(CURL* easy, const HttpRequest& request, HttpResponse& response)
      : easy_(easy), request_(request), response_(response) {}

  void run() {
    set_options();
    const CURLcode code = curl_easy_perform(easy_);
    if (thrown_) std::rethrow_exception(thrown_);
    const char* location = nullptr;
    curl_easy_getinfo(easy_, CURLINFO_REDIRECT_URL, &location);
    if (location != nullptr) response_.location = location;
    if (code == CURLE_OK || is_ended_) return;
    response_.failure =
        code == CURLE_ABORTED_BY_CALLBACK ? "the transfer stalled" : curl_easy_strerror(code);
    response_.is_unreachable = code == CURLE_COULDNT_RESOLVE_HOST ||
                               code == CURLE_COULDNT_RESOLVE_PROXY || code == CURLE_COULDNT_CONNECT;
    response_.is_failure_permanent =
        code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
        code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL ||
        code == CURLE_WRITE_ERROR;
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_, option, value);
  }

  void set_options() {
    for (const std::string& header : request_.headers) {
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    }
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    set(CURLOPT_NOBODY, request_.method == "HEAD" ? 1L : 0L);
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_USERAGENT, "tokenmill");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_MAXCONNECTS, 2L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    // Given in this way the header is not signed, so a front end may change it.
    set(CURLOPT_ACCEPT_ENCODING, "identity");
    set(CURLOPT_HTTP_CONTENT_DECODING, 0L);
    set(CURLOPT_BUFFERSIZE, 128L * 1024);
    set(CURLOPT_CONNECTTIMEOUT, request_.stall_seconds);
    const char* bundle =
        request_.ca_bundle.empty() ? system_ca_bundle() : request_.ca_bundle.c_str();
    if (bundle != nullptr) set(CURLOPT_CAINFO, bundle);
    if (!request_.region.empty()) {
      set(CURLOPT_AWS_SIGV4, ("aws:amz:" + request_.region + ":s3").c_str());
      set(CURLOPT_USERNAME, request_.access_key.c_str());
      set(CURLOPT_PASSWORD, request_.secret_key.c_str());
    }
    if (request_.method == "PUT" || request_.method == "POST") {
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request_.body_size));
    }
    for (const CURLoption data : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA,
                                  CURLOPT_SEEKDATA, CURLOPT_XFERINFODATA}) {
      set(data, this);
    }
    set(CURLOPT_HEADERFUNCTION, relay<&Exchange::take_header, 0>);
    set(CURLOPT_WRITEFUNCTION, relay<&Exchange::take_body, 0>);
    set(CURLOPT_READFUNCTION, relay<&Exchange::give_body, CURL_READFUNC_ABORT>);
    set(CURLOPT_SEEKFUNCTION, rewind);
    set(CURLOPT_XFERINFOFUNCTION, progress);
    set(CURLOPT_NOPROGRESS, 0L);
  }

  template <class Call>
  size_t guarded(size_t failed, Call call) {
    try {
      return call();
    } catch (...) {
      thrown_ = std::current_exception();
      return failed;
    }
  }

  template <size_t (Exchange::*kMethod)(std::span<char>), size_t kFailed>
  static size_t relay(char* bytes, size_t size, size_t count, void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    return exchange.guarded(kFailed, [&] { return (exchange.*kMethod)({bytes, size * count}); });
  }

  static int rewind(void* self, curl_off_t offset, int /*origin*/) {
    static_cast<Exchange*>(self)->sent_ = static_cast<uint64_t>(offset);
    return CURL_SEEKFUNC_OK;
  }

  // libcurl's own limit on speed is an average, which sees a stall five seconds late.
  static int progress(void* self, curl_off_t /*to_get*/, curl_off_t got, curl_off_t /*to_send*/,
                      curl_off_t sent) {
    auto& exchange = *static_cast<Exchange*>(self);
    return static_cast<int>(exchange.guarded(1, [&] {
      if (exchange.request_.poll) exchange.request_.poll();
      const auto now = std::chrono::steady_clock::now();
      if (std::exchange(exchange.moved_, got + sent) != got + sent) exchange.moved_at_ = now;
      return size_t{now - exchange.moved_at_ >
                    std::chrono::seconds(exchange.request_.stall_seconds)};
    }));
  }

  size_t take_header(std::span<char> bytes) {
    const std::string_view line(bytes.data(), bytes.size());
    const size_t colon = line.find(':');
    if (line.starts_with("HTTP/")) {
      response_.headers.clear();
      curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &response_.status);
    } else if (const size_t first = line.find_first_not_of(" \t\r\n", colon + 1);
               colon != std::string_view::npos && first != std::string_view::npos) {
      std::string name(line.substr(0, colon));
      for (char& letter : name) {
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
      }
      response_.headers[name] = line.substr(first, line.find_last_not_of(" \t\r\n") + 1 - first);
    }
    return bytes.size();
  }

  size_t take_body(std::span<char> bytes) {
    const std::string_view piece(bytes.data(), bytes.size());
    if (request_.on_body && response_.is_ok()) {
      is_ended_ = !request_.on_body(response_, piece);
      return is_ended_ ? 0 : piece.size();
    }
    response_.body += piece;
    return response_.body.size() > kMaxHeldBody ? 0 : piece.size();
  }

  size_t give_body(std::span<char> buffer) {
    buffer = buffer.first(std::min<uint64_t>(buffer.size(), request_.body_size - sent_));
    if (!buffer.empty()) request_.read_body(sent_, buffer);
    sent_ += buffer.size();
    return buffer.size();
  }

  CURL* easy_;
  const HttpRequest& request_;
  HttpResponse& response_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  uint64_t sent_ = 0;
  curl_off_t moved_ = 0;
  std::chrono::steady_clock::time_point moved_at_ = std::chrono::steady_clock::now();
  bool is_ended_ = false;
  std::exception_ptr thrown_ = nullptr;
};

void perform(const HttpRequest& request, HttpResponse& response) {
  // It is never destroyed, since OpenSSL may be shut down first when the process exits.
  static auto* const pool = new HandlePool;
  Easy easy = pool->take();
  Exchange(easy.get(), request, response).run();
  pool->give_back(std::move(easy));
}

void parse_xml(std::string_view text, XmlElements& elements) {
  struct State {
    XmlElements& elements;
    std::vector<std::string> open = {};
    std::string text = {};
  } state{elements};
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreate(nullptr), XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  XML_SetUserData(parser.get(), &state);
  XML_SetElementHandler(
      parser.get(),
      [](void* data, const char* name, const char** /*attributes*/) {
        auto& [found, open, content] = *static_cast<State*>(data);
        const bool is_nested = open.size() > 1 && open.back().size() < 100;
        open.push_back(is_nested ? open.back() + '/' + name : name);
        content.clear();
      },
      [](void* data, const char* /*name*/) {
        auto& [found, open, content] = *static_cast<State*>(data);
        found.emplace_back(std::move(open.back()), std::exchange(content, {}));
        open.pop_back();
      });
  XML_SetCharacterDataHandler(parser.get(), [](void* data, const char* bytes, int size) {
    static_cast<State*>(data)->text.append(bytes, static_cast<size_t>(size));
  });
  // S3 sends white space while it completes an upload, also before the XML declaration.
  text.remove_prefix(std::min(text.find_first_not_of(" \r\n"), text.size()));
  if (XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), 1) != XML_STATUS_OK) {
    elements.clear();
  }
}

uint32_t add_to_crc32(uint32_t so_far, std::string_view bytes) {
  return static_cast<uint32_t>(
      crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace
}  // namespace tokenmill

extern "C" const tokenmill::Transport* tokenmill_transport() {
  static const tokenmill::Transport transport{tokenmill::perform, tokenmill::parse_xml,
                                              tokenmill::add_to_crc32};
  return &transport;
}
