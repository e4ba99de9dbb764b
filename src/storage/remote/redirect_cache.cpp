#include "storage/remote/redirect_cache.hpp"

namespace tokenmill {

std::shared_ptr<RedirectCache::Target> RedirectCache::target_of(const std::string& url) {
  constexpr size_t kMaxTargets = 256;
  const std::scoped_lock lock(mutex_);
  if (targets_.size() >= kMaxTargets && !targets_.contains(url)) targets_.clear();
  return targets_.try_emplace(url, std::make_shared<Target>()).first->second;
}

// The thread that looks for a target holds its lock, so that the others wait for the result.
HttpResponse RedirectCache::send(const HttpCall& call, std::string_view origin,
                                 const std::string& private_header) {
  const std::shared_ptr<Target> target = target_of(call.request.url);
  std::unique_lock lock(target->mutex);
  HttpCall attempt = call;
  for (std::string expired; !target->url.empty() && target->url != expired; lock.lock()) {
    attempt.request.url = expired = target->url;
    lock.unlock();
    HttpResponse response = send_and_follow(attempt, origin, private_header);
    if (response.is_ok() || expired == call.request.url) return response;
  }
  attempt.request.url = call.request.url;
  HttpResponse response = send_and_follow(attempt, origin, private_header);
  target->url = response.is_ok() ? attempt.request.url : "";
  return response;
}

}  // namespace tokenmill
