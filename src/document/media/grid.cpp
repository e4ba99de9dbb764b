// Every step is in doubles and in Python's order, since one pixel can change the count.

#include "document/media/grid.hpp"

#include <algorithm>
#include <cmath>

#include "core/numbers.hpp"

namespace tokenmill {
namespace {

struct Sides {
  double width;
  double height;

  [[nodiscard]] double area() const { return width * height; }

  void scale_to(uint64_t pixels) {
    const double factor = std::sqrt(static_cast<double>(pixels) / area());
    *this = {std::trunc(width * factor), std::trunc(height * factor)};
  }
};

// What LLaMA-Factory does first.
std::optional<Sides> within_limit(Sides sides, PixelRange limit) {
  constexpr double kShortest = 28;
  if (sides.area() > static_cast<double>(limit.max)) sides.scale_to(limit.max);
  if (sides.area() == 0) return {};
  if (sides.area() < static_cast<double>(limit.min)) sides.scale_to(limit.min);
  sides = {std::max(sides.width, kShortest), std::max(sides.height, kShortest)};
  if (sides.width / sides.height > 200) sides.width = sides.height * 180;
  if (sides.height / sides.width > 200) sides.height = sides.width * 180;
  return sides;
}

// Qwen2-VL's smart_resize. The result counts steps, not pixels.
Sides in_steps(Sides sides, double step, PixelRange range) {
  // Ties go to the even number.
  const Sides nearest{std::nearbyint(sides.width / step), std::nearbyint(sides.height / step)};
  const double area = nearest.area() * step * step;
  if (area > static_cast<double>(range.max)) {
    const double beta = std::sqrt(sides.area() / static_cast<double>(range.max));
    return {std::max(1.0, std::floor(sides.width / beta / step)),
            std::max(1.0, std::floor(sides.height / beta / step))};
  }
  if (area >= static_cast<double>(range.min)) return nearest;
  const double beta = std::sqrt(static_cast<double>(range.min) / sides.area());
  return {std::ceil(sides.width * beta / step), std::ceil(sides.height * beta / step)};
}

}  // namespace

std::optional<Grid> grid_of(PictureSize size, std::optional<uint64_t> frames, PixelRange limit,
                            const MediaProcessor& processor) {
  const Sides given{static_cast<double>(size.width), static_cast<double>(size.height)};
  const auto sides = processor.is_models_own() ? given : within_limit(given, limit);
  if (!sides) return {};
  if (processor.merge == 0) {
    return Grid{1, narrow<uint32_t>(processor.crop[0] / processor.patch),
                narrow<uint32_t>(processor.crop[1] / processor.patch)};
  }
  if (sides->width / sides->height > 200 || sides->height / sides->width > 200) return {};
  const Sides steps = in_steps(*sides, static_cast<double>(processor.patch * processor.merge),
                               frames ? processor.video : processor.image);
  const auto patches = [&](double side) {
    return narrow<uint32_t>(static_cast<uint64_t>(side) * processor.merge);
  };
  const uint64_t time = frames ? divide_up(round_up(*frames, 2), processor.frames_in_patch) : 1;
  return Grid{narrow<uint32_t>(time), patches(steps.height), patches(steps.width)};
}

uint64_t tokens_of(Grid grid, const MediaProcessor& processor) {
  const uint64_t merged = std::max<uint64_t>(processor.merge * processor.merge, 1);
  return uint64_t{grid[0]} * grid[1] * grid[2] / merged + processor.extra_tokens;
}

}  // namespace tokenmill
