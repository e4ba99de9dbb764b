#include "report/progress_line.hpp"

#include <algorithm>
#include <utility>

#include "core/numbers.hpp"

namespace tokenmill {
namespace {

// Open MPI 5 passes on whole lines only. So this ends a line, after going up one to stay in place.
std::string replace_line(std::string_view text) { return fmt::format("\r\x1B[K{}\x1B[A\n", text); }

}  // namespace

std::string ProgressLine::update(uint64_t bytes, double seconds) {
  // A log gets its first line soon, and then ever fewer, down to one a minute.
  const double pause = terminal_ ? 0.1 : std::clamp(shown_at_, 2.0, 60.0);
  if (bytes == 0 || seconds < shown_at_ + pause) return {};
  shown_at_ = seconds;

  const uint64_t done = std::min(total_, reused_ + bytes);
  const double rate = static_cast<double>(bytes) / seconds;
  const std::string figures =
      fmt::format("{:3}% of {}, {}/s, {} left", 100 * done / total_, format_size(total_),
                  format_size(static_cast<uint64_t>(rate)),
                  format_duration(static_cast<double>(total_ - done) / rate));
  if (!terminal_) return "tokenmill: " + figures + '\n';
  constexpr uint64_t kWidth = 24;
  const std::string bar(kWidth * done / total_, '#');
  return replace_line(fmt::format("[{:<{}}] {}", bar, kWidth, figures));
}

std::string ProgressLine::clear() {
  return terminal_ && std::exchange(shown_at_, 0) > 0 ? replace_line("") : "";
}

}  // namespace tokenmill
