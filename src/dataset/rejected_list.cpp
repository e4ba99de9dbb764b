#include "dataset/rejected_list.hpp"

#include "core/numbers.hpp"
#include "core/utf8.hpp"

namespace tokenmill {

void RejectedList::add(std::string_view path, uint64_t offset, std::string_view reason,
                       std::string_view problem) {
  lines_ += fmt::format(R"({{"file":{},"position":{},"reason":"{}","detail":{}}})",
                        json_string(path), offset, reason, json_string(problem));
  lines_ += '\n';
  if (lines_.size() >= 64 * kKiB) {
    file_.append(lines_);
    lines_.clear();
  }
}

void RejectedList::commit() {
  file_.append(lines_);
  file_.commit();
}

}  // namespace tokenmill
