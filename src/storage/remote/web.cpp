#include "core/error.hpp"
#include "storage/remote/redirect_cache.hpp"
#include "storage/remote/store.hpp"
#include "storage/url.hpp"

namespace tokenmill {
namespace {

/// Single files on any web server. A URL's own password or query is its only credential.
class WebStore final : public Store {
 public:
  void list(const std::string& /*folder*/, ListDepth /*depth*/,
            const ObjectVisitor& /*visit*/) override {}

  [[noreturn]] void refuse(const std::string& task, const HttpResponse& response) override {
    throw IoError("cannot {}: {}, with no credentials but those in the URL; check the URL{}", task,
                  describe_status(response),
                  response.status == 404 ? "" : ", and that it has not expired");
  }

 private:
  // As a browser does, it escapes only what a URL cannot hold.
  HttpResponse send(const std::string& url, HttpCall call) override {
    call.request.url = percent_encode(url, "%:/?#[]@!$&'()*+,;=");
    return redirects_.send(call);
  }

  RedirectCache redirects_;
};

}  // namespace

Store& web_store() {
  static WebStore store;
  return store;
}

}  // namespace tokenmill
