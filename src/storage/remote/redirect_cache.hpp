#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "storage/remote/http.hpp"

namespace tokenmill {

/// Remembers where each file is redirected to. The hub allows a few thousand redirects in five
/// minutes, which one rank would use up if it asked for every range.
class RedirectCache {
 public:
  /// As `send_and_follow`. If the remembered URL has expired, it starts from the first again.
  HttpResponse send(const HttpCall& call, std::string_view origin = {},
                    const std::string& private_header = {});

 private:
  struct Target {
    std::mutex mutex;
    std::string url;
  };

  std::shared_ptr<Target> target_of(const std::string& url);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Target>> targets_;
};

}  // namespace tokenmill
