#include "input/probe.hpp"

#include <algorithm>

#include "input/bookkeeping.hpp"
#include "input/file_opener.hpp"
#include "input/formats/detection.hpp"

namespace tokenmill {
namespace {

/// Estimates the content of compressed files from how their starts unpack.
class ContentEstimator {
 public:
  uint64_t estimate(Window& window, uint64_t file_size, bool is_remote) {
    if (window.size() != UINT64_MAX) return std::max<uint64_t>(window.size(), 1);
    if (file_size < 256 * kKiB) return std::max(window.end(), 3 * file_size);
    // What is read here is fetched again later. So of remote files only some are sampled, by at
    // most a fiftieth of their bytes.
    if (!is_remote || remote_files_++ % kOneRemoteIn == 0) {
      const uint64_t sample = is_remote ? std::min(4 * kMiB, file_size / 50) : 4 * kMiB;
      if (!window.reach(Window::kKeepNothing, sample)) return std::max<uint64_t>(window.size(), 1);
      ratio_ = static_cast<double>(window.end()) / static_cast<double>(window.file_bytes_used());
    }
    const auto guess =
        static_cast<uint64_t>(std::min(ratio_, 50.0) * static_cast<double>(file_size));
    const bool has_trailer = window.is_gzip_file() && !is_remote;
    return std::max(window.end(), has_trailer ? by_trailer(window, file_size, guess) : guess);
  }

 private:
  // A gzip file ends with the size of its last member, modulo 2^32. One that is far from the guess
  // is that of a small member.
  static uint64_t by_trailer(Window& window, uint64_t file_size, uint64_t guess) {
    uint32_t stated = 0;
    window.read_at(file_size - sizeof(stated), {reinterpret_cast<char*>(&stated), sizeof(stated)});
    const uint64_t nearest = stated + (saturating_sub(guess + (1U << 31U), stated) >> 32U << 32U);
    return nearest > guess / 2 && nearest < 2 * guess ? nearest : guess;
  }

  static constexpr uint64_t kOneRemoteIn = 16;

  uint64_t remote_files_ = 0;
  double ratio_ = 3;
};

constexpr uint64_t kFilesExpected = 256;

}  // namespace

void expect_ends(const InputList& inputs, uint64_t input, std::vector<InputRange>& ranges) {
  constexpr uint64_t kHead = 4 * kKiB;
  constexpr uint64_t kFooter = 64 * kKiB;  // As much as Arrow reads at first.
  ranges.push_back({input, {0, kHead}});
  if (FileHead(inputs.path(input), "").named != &kParquetFormat) return;
  ranges.push_back({input, {saturating_sub(inputs.stamp(input).size, kFooter), UINT64_MAX}});
}

std::optional<std::string> probe_inputs(InputList& inputs, uint64_t first, uint64_t last,
                                        const ReadOptions& options, uint64_t memory) {
  FileOpener opener(inputs, options, memory);
  Window& window = opener.context().window;
  Bookkeeping bookkeeping(inputs);
  std::optional<std::string> warning;
  ContentEstimator estimator;
  for (uint64_t input = first; input < last; ++input) {
    if ((input - first) % kFilesExpected == 0) {
      std::vector<InputRange> heads;
      for (uint64_t next = input; next < std::min(last, input + kFilesExpected); ++next) {
        if (inputs.is_remote(next)) expect_ends(inputs, next, heads);
      }
      window.expect({&heads, 1});
    }
    if (bookkeeping.contains(input)) {
      inputs.set_shape(input, {.ignored = Ignored::bookkeeping});
      continue;
    }
    SmallFiles* const small_files = inputs.small_files();
    if (small_files != nullptr) small_files->try_to_keep(inputs, input);
    FileOpener::Opened opened = opener.open(input, !warning);
    if (small_files != nullptr && opened.shape.ignored != Ignored::no) small_files->let_go(input);
    if (window.is_filtered() && opened.shape.is_sequential) {
      opened.shape.weight =
          estimator.estimate(window, inputs.stamp(input).size, inputs.is_remote(input));
    }
    if (window.damage() && !options.salvage && opened.shape.ignored == Ignored::no) {
      opener.throw_damaged(*window.damage());
    }
    inputs.set_shape(input, opened.shape);
    if (!warning) warning = std::move(opened.warning);
    opener.context().log.take();
  }
  return warning;
}

}  // namespace tokenmill
