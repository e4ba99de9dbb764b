#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "input/json/json_parser.hpp"
#include "input/window.hpp"

namespace tokenmill {

/// Finds the records that lie inside a JSON value, at the path of --records, such as
/// `data[].paragraphs`. It streams, so the value may be of any size.
class RecordsFinder {
 public:
  /// Both must outlive this.
  RecordsFinder(Window& window, std::string_view path);

  void reset() {
    open_.clear();
    has_failed_ = false;
  }

  [[nodiscard]] bool has_failed() const { return has_failed_; }

  /// Whether it is inside a value.
  [[nodiscard]] bool is_inside() const { return !open_.empty(); }

  /// `at` is the start of a value, or while it is inside one, the end of the last record. Moves it
  /// to the next record. False at the end of the value, or if it has marked the window as damaged.
  /// Throws if the path is not there.
  bool find(uint64_t& at);

 private:
  /// An object or a list on the way to the records.
  struct Level {
    bool is_list = false;
    /// The path inside the object, or inside each element of the list.
    std::string_view rest;
    uint64_t start = 0;
    bool has_matched = false;
    /// The first of an object, for a message.
    std::string keys = {};
  };

  bool skip_space(uint64_t& at, char separator);
  bool skip_value(uint64_t& at, uint64_t max_held = 0);
  bool enter(std::string_view rest, uint64_t& at);
  bool take_member(uint64_t& at);
  bool fail(std::string_view cause, uint64_t at);

  Window& window_;
  std::string_view path_;
  std::vector<Level> open_;
  JsonParser parser_;
  bool has_failed_ = false;
};

}  // namespace tokenmill
