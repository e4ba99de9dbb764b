#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/field_path.hpp"

namespace tokenmill {

/// Finds the values at several paths during the one walk that a JSON record gets anyway.
///
/// It keeps a stack of the paths that are still open, with one frame for each level of the walk. A
/// frame is known by its start, and ends at the top of the stack. The walker calls nothing else
/// while `has_paths` is false for its frame.
class PathWatcher {
 public:
  /// The first frame starts at 0. `paths` must outlive the walk.
  void start(std::span<const std::string> paths) {
    open_.clear();
    found_.assign(paths.size(), {});
    for (size_t i = 0; i < paths.size(); ++i) open_.push_back({FieldPath(paths[i]), i, true});
  }
  void stop() { open_.clear(); }

  /// Where the frame of the next member or element starts.
  [[nodiscard]] size_t top() const { return open_.size(); }
  [[nodiscard]] bool has_paths(size_t frame) const { return frame < open_.size(); }

  /// These two push the frame of a value, whose first token is `token`.
  void enter_member(size_t frame, std::string_view key, std::string_view token) {
    for (const size_t end = top(); frame < end; ++frame) {
      const OpenPath& path = open_[frame];
      // This test comes first, since it rules out most keys by their first letter.
      if (const auto rest = path.rest.below(key, LetterCase::any)) {
        step({*rest, path.field, path.is_exact && path.rest.text().starts_with(key)}, token);
      }
    }
  }
  void enter_element(size_t frame, uint64_t index, std::string_view token) {
    for (const size_t end = top(); frame < end; ++frame) {
      const OpenPath path = open_[frame];
      const std::optional<FieldPath::Element> element = path.rest.element();
      if (element && element->index == index)
        step({element->rest, path.field, path.is_exact}, token);
    }
  }
  void leave(size_t frame) {
    while (has_paths(frame)) open_.pop_back();
  }

  /// The first token of the value at that path. Empty if the record has none.
  [[nodiscard]] std::string_view token(size_t field) const { return found_[field].token; }

 private:
  struct OpenPath {
    FieldPath rest;
    size_t field;
    bool is_exact;  // All keys so far had the path's letter case.
  };
  struct Found {
    std::string_view token;
    bool is_exact = false;
  };

  // As for the text's field, a match in the same letter case wins, and then the last.
  void step(const OpenPath& path, std::string_view token) {
    if (!path.rest.is_end()) return open_.push_back(path);
    if (path.is_exact || !found_[path.field].is_exact) found_[path.field] = {token, path.is_exact};
  }

  std::vector<OpenPath> open_;
  std::vector<Found> found_;
};

}  // namespace tokenmill
