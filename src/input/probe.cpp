#include "input/probe.hpp"

#include <algorithm>

#include "input/bookkeeping.hpp"
#include "input/file_opener.hpp"

namespace tokenmill {
namespace {

// From how its start unpacks. A small file is not worth the time.
uint64_t estimate_content(Window& window, uint64_t file_size) {
  if (window.size() != UINT64_MAX) return std::max<uint64_t>(window.size(), 1);
  if (file_size < 256 * kKiB) return std::max(window.end(), 3 * file_size);
  if (!window.reach(Window::kKeepNothing, 4 * kMiB)) return std::max<uint64_t>(window.size(), 1);
  const double ratio =
      static_cast<double>(window.end()) / static_cast<double>(window.file_bytes_used());
  return std::max(window.end(),
                  static_cast<uint64_t>(std::min(ratio, 50.0) * static_cast<double>(file_size)));
}

}  // namespace

std::optional<std::string> probe_inputs(InputList& inputs, uint64_t first, uint64_t last,
                                        const ReadOptions& options, uint64_t memory) {
  FileOpener opener(inputs, options, memory);
  Window& window = opener.context().window;
  Bookkeeping bookkeeping(inputs);
  std::optional<std::string> warning;
  for (uint64_t input = first; input < last; ++input) {
    if (bookkeeping.contains(input)) {
      inputs.set_shape(input, {.ignored = Ignored::bookkeeping});
      continue;
    }
    FileOpener::Opened opened = opener.open(input, !warning);
    if (window.is_filtered() && opened.shape.is_sequential) {
      opened.shape.weight = estimate_content(window, inputs.stamp(input).size);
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
