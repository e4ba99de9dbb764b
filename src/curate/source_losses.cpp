#include "curate/source_losses.hpp"

#include <string>

#include "core/member_path.hpp"

namespace tokenmill {

SourceLosses::SourceLosses(std::span<const SourceTotal> sources) {
  SourceTotal others;
  for (const SourceTotal& source : sources) {
    if (source.name.empty()) {
      others.files += source.files;
      others.text += source.text;
    } else {
      sources_.push_back({.name = source.name, .files = source.files, .text = source.text});
    }
  }
  sources_.push_back(others);
  documents_.resize(sources_.size());
  tokens_ = removed_ = documents_;
}

// A source is a file, an archive or a folder. After a merge they may nest, and the innermost
// counts.
size_t SourceLosses::source_of(std::string_view path) const {
  const std::string own = source_name(path);
  size_t best = sources_.size() - 1;
  for (size_t i = 0; i + 1 < sources_.size(); ++i) {
    const std::string& name = sources_[i].name;
    if (!own.starts_with(name) || name.size() <= sources_[best].name.size()) continue;
    const std::string_view rest = std::string_view(own).substr(name.size());
    if (rest.empty() || name.ends_with('/') || rest.starts_with(kBeforeMember)) best = i;
  }
  return best;
}

std::vector<SourceTotal> SourceLosses::total(const Group& ranks) {
  for (auto* counts : {&documents_, &tokens_, &removed_}) ranks.sum(*counts);
  std::vector<SourceTotal> totals = sources_;
  for (size_t i = 0; i < totals.size(); ++i) {
    totals[i].documents = documents_[i];
    totals[i].tokens = tokens_[i];
    totals[i].removed = removed_[i];
  }
  return rank_sources(totals);
}

}  // namespace tokenmill
