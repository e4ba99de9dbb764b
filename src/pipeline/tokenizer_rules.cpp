#include "pipeline/tokenizer_rules.hpp"

#include <string>
#include <vector>

#include "checkpoint/output_folder.hpp"
#include "storage/line_reader.hpp"

namespace tokenmill {
namespace {

bool was_finished_by_first_rules(const Layout& layout, const fs::path& tokenizer) {
  if (!try_stat_file(layout.index()) || !JobIdentity::is_saved_at(layout.job())) return false;
  std::string job;
  LineReader(layout.job()).read(job);
  if (job.find(fmt::format("\"{}\":", kSettingsHashKey)) != std::string::npos) return false;

  // If the copy differs, the dataset is of a later release, or the tokenizer has changed since.
  const TokenizerSource source = TokenizerSource::find(tokenizer, TokenizerRules::first_release);
  std::vector<TokenizerFile> files;
  files.reserve(source.files.size());
  for (const TokenizerSource::Item& file : source.files)
    files.push_back({file.path, file.name_of_copy});
  return holds_exact_copies(layout, files);
}

}  // namespace

TokenizerRules tokenizer_rules_for(const World& world, const PassOptions& options) {
  bool is_old = false;
  world.on_leader([&] {
    is_old = was_finished_by_first_rules(Layout(options.output.folder), options.model.tokenizer);
  });
  return world.from_leader(is_old ? 1 : 0) != 0 ? TokenizerRules::first_release
                                                : TokenizerRules::current;
}

}  // namespace tokenmill
