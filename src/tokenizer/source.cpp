#include "tokenizer/source.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/numbers.hpp"
#include "tokenizer/formats/formats.hpp"
#include "tokenizer/hub_cache.hpp"

namespace tokenmill {
namespace {

using Role = TokenizerSource::Item::Role;

fs::path local_path_of(const fs::path& name) {
  const std::optional<HubRepository> model = hub_model_named(name);
  if (!model) return name;  // Opening it reports any error.
  const std::optional<fs::path> cached = find_cached_model(*model);
  if (!cached) throw_not_cached(*model);
  return *cached;
}

fs::path model_in(const fs::path& folder) {
  // Many folders have vocabulary files that only accompany a model in another format.
  constexpr auto kWholeModels = static_cast<size_t>(ModelFormat::vocab_json);
  for (const std::string_view name : std::span(kModelFileNames).first(kWholeModels)) {
    if (path_exists(folder / name)) return folder / name;
  }
  std::vector<fs::path> others;
  for_each_name(folder, [&](const fs::path& name) {
    const bool is_model = name.extension() == ".model" || name.extension() == ".tiktoken" ||
                          name.string().starts_with("tokenizer.model.v");
    if (is_model && !name.string().starts_with('.')) others.push_back(folder / name);
  });
  if (others.size() == 1) return others.front();
  if (!others.empty()) {
    throw Error("{} holds several tokenizers; give --tokenizer one of the files", folder.string());
  }
  for (const std::string_view name : std::span(kModelFileNames).subspan(kWholeModels)) {
    if (path_exists(folder / name)) return folder / name;
  }
  throw Error(
      "{} holds no tokenizer.json, tekken.json, vocab.json, vocab.txt, .model or .tiktoken file; "
      "give --tokenizer the folder that has one",
      folder.string());
}

ModelFormat format_of_file(const File& file) {
  std::string start(512, '\0');
  start.resize(file.read_at(0, start));
  return format_of_model(start, file.path().string());
}

fs::path merges_beside(const fs::path& vocabulary) {
  fs::path merges = vocabulary.parent_path() / kMergesFile;
  if (path_exists(merges)) return merges;
  throw Error("{} has no {} beside it; fetch that file too, or the model's tokenizer.json",
              vocabulary.string(), kMergesFile);
}

// Relative to `folder`, in a fixed order.
std::vector<std::string> chat_template_names(const fs::path& folder) {
  std::vector<std::string> names;
  for (const std::string_view name : kChatTemplateNames) {
    if (path_exists(folder / name)) names.emplace_back(name);
  }
  if (!path_exists(folder / kChatTemplateFolder)) return names;
  for_each_name(folder / kChatTemplateFolder, [&](const fs::path& name) {
    if (name.extension() == ".jinja") names.push_back(kChatTemplateFolder / name);
  });
  std::ranges::sort(names);
  return names;
}

void add_folder_files(TokenizerSource& source) {
  const fs::path folder = source.model.parent_path();
  const bool is_current = source.rules == TokenizerRules::current;
  for (const std::string_view name : kSettingsFileNames) {
    if (!path_exists(folder / name) || (name == kAddedTokensFile && !is_current)) continue;
    source.files.push_back({Role::settings, folder / name, std::string(name)});
  }
  if (!is_current) return;
  for (const std::string& name : chat_template_names(folder)) {
    source.files.push_back({Role::chat_template, folder / name, name});
  }
  const std::string name = source.model.filename();
  // AutoTokenizer finds a tiktoken file only under these names, so the copy keeps them.
  if (source.format == ModelFormat::tiktoken && (name == kRankFile || name == "tokenizer.model")) {
    source.files.front().name_of_copy = name;
  }
}

// Loading holds the file, simdjson's index and the strings while it builds the tables. The tables
// grow with the number of JSON values, which is estimated by counting commas and colons.
uint64_t memory_for_json(const File& file) {
  uint64_t memory = 0;
  file.for_each_block([&](std::string_view block) {
    for (size_t from = 0; from < block.size(); from += 224) {
      uint8_t solid = 0;  // One-byte counters vectorize best.
      uint8_t marks = 0;
      for (const char byte : block.substr(from, 224)) {
        solid =
            static_cast<uint8_t>(solid + static_cast<int>(static_cast<unsigned char>(byte) > ' '));
        marks = static_cast<uint8_t>(marks + static_cast<int>(byte == ',') +
                                     static_cast<int>(byte == ':'));
      }
      memory += uint64_t{3} * solid + uint64_t{48} * marks;
    }
    memory += block.size();
  });
  return memory;
}

}  // namespace

TokenizerSource TokenizerSource::find(const fs::path& path, TokenizerRules rules) {
  using enum ModelFormat;
  fs::path model = local_path_of(path);
  const bool is_whole_folder = is_folder(model);
  if (is_whole_folder) model = model_in(model);
  if (model.filename() == kMergesFile) model.replace_filename("vocab.json");

  const ModelFormat format = format_of_file(File::open(model));
  TokenizerSource source{model, format, rules, is_whole_folder, {}};
  source.files.push_back(
      {Role::model, model, std::string(kModelFileNames[static_cast<size_t>(format)])});
  if (format == vocab_json) {
    source.files.push_back({Role::merges, merges_beside(model), std::string(kMergesFile)});
  }
  // A file of another format, given without its folder, gets the ids of its own library.
  if (is_whole_folder || format == hugging_face || format == vocab_json || format == vocab_txt) {
    add_folder_files(source);
  }
  return source;
}

uint64_t TokenizerSource::memory_to_load() const {
  const bool is_json = format == ModelFormat::hugging_face || format == ModelFormat::tekken ||
                       format == ModelFormat::vocab_json;
  uint64_t memory = 6 * kMiB;
  for (const Item& item : files) {
    const File file = File::open(item.path);
    const uint64_t size = file.stamp().size;
    const bool is_json_model = item.role == Role::model && is_json;
    if (size > (is_json_model ? 256 : 64) * kMiB) {
      throw Error("{} is {}, too large for a tokenizer; check --tokenizer", item.path.string(),
                  format_size(size));
    }
    if (is_json_model) {
      memory += memory_for_json(file);
    } else if (item.role == Role::settings) {
      memory += 2 * memory_for_json(file);
    } else {
      memory += (item.role == Role::chat_template ? 1 : 24) * size;
    }
  }
  return memory;
}

}  // namespace tokenmill
