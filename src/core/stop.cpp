#include "core/stop.hpp"

#include <atomic>

namespace tokenmill {
namespace {

constinit std::atomic<bool> stop_requested = false;

}  // namespace

bool request_stop() { return !stop_requested.exchange(true); }

bool is_stop_requested() { return stop_requested; }

void throw_if_stop_requested() {
  if (stop_requested) throw Stopped();
}

}  // namespace tokenmill
