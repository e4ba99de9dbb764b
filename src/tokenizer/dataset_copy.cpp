#include "tokenizer/dataset_copy.hpp"

#include "storage/line_reader.hpp"
#include "tokenizer/config/saved_config.hpp"

namespace tokenmill {

TokenizerRules rules_for_decoding(const fs::path& path) {
  const fs::path folder = is_folder(path) ? path : folder_of(path);
  const fs::path dataset = folder / "..";
  if (!try_stat_file(dataset / "job.jsonl") || !is_same_file(folder, dataset / "tokenizer")) {
    return TokenizerRules::current;
  }
  const auto has_key = [](const std::string& json, std::string_view key) {
    return json.find(fmt::format("\"{}\":", key)) != std::string::npos;
  };
  std::string job;
  LineReader(dataset / "job.jsonl").read(job);
  if (!has_key(job, "tokenizer_xxh3") || has_key(job, kSettingsHashKey))
    return TokenizerRules::current;
  // Only later releases edit the settings, to declare the tokens that options added.
  const fs::path config = folder / kTokenizerConfigFile;
  const bool is_edited = path_exists(config) && has_key(read_file(config), kEditedByKey);
  return is_edited ? TokenizerRules::current : TokenizerRules::first_release;
}

}  // namespace tokenmill
