#include "storage/pending_file.hpp"

#include <utility>

#include "core/hash.hpp"
#include "storage/scratch.hpp"
#include "storage/storage.hpp"

namespace tokenmill {

PendingFile::PendingFile(fs::path target, uint64_t token)
    : target_(std::move(target)),
      file_(File::create(is_url(target_) ? new_scratch_path() : partial_path(target_, token))) {}

PendingFile::~PendingFile() {
  if (!is_renamed_ && !is_kept_) try_remove_file(file_.path());
}

void PendingFile::append(std::string_view bytes) {
  file_.write_at(appended_, bytes);
  appended_ += bytes.size();
}

void PendingFile::commit(const UploadOptions& upload) {
  if (is_url(target_)) {
    upload_file(File::open(file_.path()), target_, upload);
    remove_file(file_.path());
    file_.resize(0);  // It is still open, and would keep its space.
    is_renamed_ = true;
    return;
  }
  file_.sync_and_close();
  rename_file(file_.path(), target_);
  is_renamed_ = true;
  sync_folder(folder_of(target_));
}

void write_file(const fs::path& path, std::string_view bytes) {
  PendingFile pending(path);
  pending.append(bytes);
  pending.commit();
}

fs::path partial_path(fs::path target, uint64_t token) {
  return target.concat("." + format_hash(token) + ".partial");
}

std::optional<std::string_view> target_of_partial(std::string_view name) {
  constexpr std::string_view kSuffix = ".partial";
  if (!name.ends_with(kSuffix)) return {};
  name.remove_suffix(kSuffix.size());
  const size_t dot = name.rfind('.');
  const bool has_token = dot != std::string_view::npos && parse_hash(name.substr(dot + 1));
  return has_token ? name.substr(0, dot) : name;
}

std::vector<fs::path> partials_of(const fs::path& target) {
  std::vector<fs::path> found;
  if (!is_url(target) && !is_folder(folder_of(target))) return found;
  for_each_name(target.parent_path(), [&](const fs::path& name) {
    if (target_of_partial(name.native()) == target.filename().native()) {
      found.push_back(target.parent_path() / name);
    }
  });
  return found;
}

}  // namespace tokenmill
