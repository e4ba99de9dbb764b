#include "input/file_selector.hpp"

#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "input/formats/detection.hpp"

namespace tokenmill {

bool FileSelector::matches_any(const std::vector<std::string>& patterns, std::string_view name) {
  bool matches = false;
  for (const std::string& pattern : patterns) {
    if (!FileSelection::matches(pattern, name)) continue;
    matched_.insert(&pattern);
    matches = true;
  }
  return matches;
}

void FileSelector::leave_out(std::string_view name) {
  if (left_out_++ == 0 || name < example_) example_ = name;
}

bool FileSelector::excludes(std::string_view name) {
  if (!matches_any(selection_.excluded, name)) return false;
  leave_out(name);
  return true;
}

bool FileSelector::takes(std::string_view name) {
  if (selection_.included.empty() && selection_.excluded.empty()) return true;
  if (excludes(name)) return false;
  const InputFormat* const format = FileHead(name, "").named;
  const bool is_archive = format != nullptr && format->is_archive;
  has_archive_ = has_archive_ || is_archive;
  if (matches_any(selection_.included, name) || is_archive || selection_.included.empty())
    return true;
  leave_out(name);
  return false;
}

std::vector<std::string> FileSelector::notes() const {
  std::vector<std::string> notes;
  if (left_out_ > 0) {
    notes.push_back(fmt::format("--include and --exclude leave out {}, such as {}",
                                format_count(left_out_, "path"), example_));
  }
  const auto warn_of_idle = [&](std::string_view flag, const std::vector<std::string>& patterns) {
    for (const std::string& pattern : patterns) {
      if (has_archive_ || matched_.contains(&pattern)) continue;
      std::string_view hint;
      if (pattern.find('/') != pattern.npos)
        hint = "; give the path below the input, without the input's own name";
      if (pattern.find('{') != pattern.npos)
        hint = "; braces are not expanded, so repeat the option";
      notes.push_back(
          fmt::format("warning: --{} {} matches no file{}", flag, shell_word(pattern), hint));
    }
  };
  warn_of_idle("include", selection_.included);
  warn_of_idle("exclude", selection_.excluded);
  return notes;
}

}  // namespace tokenmill
