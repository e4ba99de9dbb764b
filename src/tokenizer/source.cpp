#include "tokenizer/source.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/numbers.hpp"
#include "tokenizer/formats/formats.hpp"

namespace tokenmill {
namespace {

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// The same environment variables as huggingface_hub, in the same order.
fs::path hub_cache() {
  for (const auto& [variable, below] : {std::pair{"HF_HUB_CACHE", ""},
                                        {"HUGGINGFACE_HUB_CACHE", ""},
                                        {"HF_HOME", "hub"},
                                        {"XDG_CACHE_HOME", "huggingface/hub"},
                                        {"HOME", ".cache/huggingface/hub"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return fs::path(value) / below;
  }
  return {};
}

fs::path cached_model(const std::string& name) {
  const size_t slash = name.find('/');
  const std::string extension = fs::path(name).extension().string();
  if (slash != name.rfind('/') || name.starts_with('/') || name.starts_with('.') ||
      extension == ".json" || extension == ".model" || extension == ".tiktoken") {
    return name;  // A path: opening it reports the error.
  }
  const std::string flat =
      slash == std::string::npos ? name : std::string(name).replace(slash, 1, "--");
  const fs::path model = hub_cache() / ("models--" + flat);
  if (!is_present(model / "refs/main")) {
    throw Error(
        "{0} is no file or folder, and no model in the Hugging Face cache at {1}; check "
        "--tokenizer, or fetch the model with: hf download {0} --include '*.json' --include "
        "'*.model'",
        name, hub_cache().string());
  }
  return model / "snapshots" / trimmed(read_file(model / "refs/main"));
}

fs::path model_in(const fs::path& folder) {
  for (const std::string_view name : kModelFileNames) {
    if (is_present(folder / name)) return folder / name;
  }
  std::vector<fs::path> others;
  for_each_name(folder, [&](const fs::path& name) {
    const bool is_model = name.extension() == ".model" || name.extension() == ".tiktoken";
    if (is_model && !name.string().starts_with('.')) others.push_back(folder / name);
  });
  if (others.size() == 1) return others.front();
  if (!others.empty()) {
    throw Error("{} holds several tokenizers; give --tokenizer one of the files", folder.string());
  }
  throw Error(
      "{} holds no tokenizer.json, .model or .tiktoken file; if it has only vocab files, let "
      "transformers' save_pretrained write a tokenizer.json",
      folder.string());
}

ModelFormat format_of_file(const File& file) {
  std::string start(512, '\0');
  start.resize(file.read_at(0, start));
  return format_of_model(start, file.path().string());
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
        if (static_cast<unsigned char>(byte) > ' ') ++solid;
        if (byte == ',' || byte == ':') ++marks;
      }
      memory += uint64_t{3} * solid + uint64_t{48} * marks;
    }
    memory += block.size();
  });
  return memory;
}

}  // namespace

TokenizerSource TokenizerSource::find(const fs::path& path) {
  const fs::path found = is_present(path) ? path : cached_model(path.string());
  std::error_code ignored;
  const bool is_folder = fs::is_directory(found, ignored);
  TokenizerSource source{is_folder ? model_in(found) : found, {}};
  // A file of another format, given without its folder, gets the ids of its own library.
  if (!is_folder && format_of_file(File::open(found)) != ModelFormat::hugging_face) return source;
  for (const std::string_view name : kSettingsFileNames) {
    const fs::path file = source.model.parent_path() / name;
    if (is_present(file)) source.settings.push_back(file);
  }
  return source;
}

uint64_t TokenizerSource::memory_to_load() const {
  const auto open = [](const fs::path& path, uint64_t largest) {
    File file = File::open(path);
    if (file.stamp().size <= largest) return file;
    throw Error("{} is {}, too large for a tokenizer; check --tokenizer", path.string(),
                format_size(file.stamp().size));
  };
  const File file = open(model, 256 * kMiB);
  uint64_t memory = 6 * kMiB;
  if (format_of_file(file) == ModelFormat::hugging_face) {
    memory += memory_for_json(file);
  } else {
    memory += 24 * open(model, 64 * kMiB).stamp().size;
  }
  for (const fs::path& path : settings) memory += 2 * memory_for_json(open(path, 64 * kMiB));
  return memory;
}

}  // namespace tokenmill
