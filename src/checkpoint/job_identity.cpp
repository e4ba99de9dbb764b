#include "checkpoint/job_identity.hpp"

#include <cerrno>
#include <string_view>
#include <utility>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/utf8.hpp"
#include "storage/line_reader.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {

JobIdentity::JobIdentity(std::string options_json, const InputList& inputs)
    : inputs_(inputs), names_(inputs), options_json_(std::move(options_json)) {
  Hasher hasher;
  hasher.add(options_json_);
  for (uint64_t input = 0; input < inputs.size(); ++input) hasher.add(input_line(input));
  fingerprint_ = hasher.value();
}

std::string JobIdentity::input_line(uint64_t input) const { return json_string(names_[input]); }

void JobIdentity::save(const fs::path& path) const {
  PendingFile file(path);
  std::string lines = options_json_ + '\n';
  for (uint64_t input = 0; input < inputs_.size(); ++input) {
    lines += input_line(input) + '\n';
    if (lines.size() >= 64 * kKiB) file.append(std::exchange(lines, {}));
  }
  file.append(lines);
  file.commit();
}

bool JobIdentity::is_saved_at(const fs::path& path) {
  constexpr std::string_view kOpening = R"({"tokenizer_xxh3":")";
  std::string opening(kOpening.size(), '\0');
  const std::optional<FileStatus> status = stat_file(path);
  return status && status->kind == FileStatus::Kind::file &&
         File::open(path).read_at(0, opening) > 0 && opening == kOpening;
}

std::optional<std::string> JobIdentity::difference_from(const fs::path& path) const {
  LineReader saved(path);
  std::string line;
  saved.read(line);
  if (auto difference = option_difference(line, options_json_)) return difference;
  for (uint64_t input = 0; input < inputs_.size(); ++input) {
    if (!saved.read(line)) return "was made without the input " + input_line(input);
    if (line != input_line(input)) {
      return fmt::format("was made with {} as input {}, not {}", line, input + 1,
                         input_line(input));
    }
  }
  if (saved.read(line)) return "was made with one more input, " + line;
  return {};
}

}  // namespace tokenmill
