#include "cluster/stream_relay.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <utility>

namespace tokenmill {

StreamRelay::StreamRelay(int stream) : stream_(stream) {
  struct stat status {};
  if (::fstat(stream, &status) != 0 || !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
    return;
  if (::pipe2(pipe_.data(), O_CLOEXEC) != 0) pipe_ = {-1, -1};
}

StreamRelay::~StreamRelay() {
  if (copier_.joinable()) copier_.join();
  for (const int end : pipe_) {
    if (end >= 0) ::close(end);
  }
}

void StreamRelay::connect() const {
  if (pipe_[1] >= 0) ::dup2(pipe_[1], stream_);
}

void StreamRelay::start() {
  if (pipe_[1] < 0) return;
  ::close(std::exchange(pipe_[1], -1));
  copier_ = std::jthread([this] {
    std::array<char, PIPE_BUF> block{};  // A write of this size is never short.
    for (ssize_t got = 0; (got = ::read(pipe_[0], block.data(), block.size())) > 0;) {
      [[maybe_unused]] const ssize_t written =
          ::write(stream_, block.data(), static_cast<size_t>(got));
    }
  });
}

}  // namespace tokenmill
