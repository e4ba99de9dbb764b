#include "document/chat/jinja/definition.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "document/chat/jinja/probe.hpp"
#include "document/chat/jinja/tags.hpp"
#include "document/media/model_media.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kMaxJinjaSize = 256 * kKiB;

fs::path named_template(std::string_view name) {
  return fs::path(kChatTemplateFolder) / fmt::format("{}.jinja", name);
}

std::string checked_source(std::string source, const fs::path& origin) {
  try {
    if (source.size() > kMaxJinjaSize) throw jinja::SyntaxError("it is over 256 KiB");
    static_cast<void>(jinja::Template(source));
    return source;
  } catch (const jinja::SyntaxError& error) {
    throw Error(
        "the chat template in {} cannot be used: {}; correct it, or give another --template",
        origin.string(), error.what());
  }
}

std::optional<std::string> read_source(const fs::path& path) {
  const std::optional<FileStatus> status = stat_file(path);
  if (!status || status->kind != FileStatus::Kind::file) return {};
  std::string source(std::min(status->stamp.size, kMaxJinjaSize + 1), '\0');
  source.resize(File::open(path).read_at(0, source));
  return checked_source(std::move(source), path);
}

// One top member of a JSON file, or null. The others may be large, and are not kept.
nlohmann::json read_setting(const fs::path& path, const char* key) {
  using Settings = nlohmann::json;
  if (!path_exists(path)) return {};
  const auto keeps = [&](int depth, Settings::parse_event_t event, const Settings& parsed) {
    return depth < 8 && (depth != 1 || event != Settings::parse_event_t::key || parsed == key);
  };
  const bool is_small = File::open(path).stamp().size <= 64 * kMiB;
  const Settings file = is_small ? Settings::parse(read_file(path), keeps, false) : Settings();
  if (!file.is_object()) throw Error("{} is no JSON object; fetch it again", path.string());
  return file.value(key, Settings());
}

// The setting is a template, or a list or an object of named ones.
JinjaDefinition templates_in_settings(const fs::path& path) {
  const nlohmann::json setting = read_setting(path, "chat_template");
  JinjaDefinition found;
  const auto add = [&](const nlohmann::json& name, const nlohmann::json& source) {
    if (!source.is_string() || (name != "default" && name != "tool_use")) return;
    (name == "default" ? found.source : found.tool_use) = checked_source(source, path);
  };
  add("default", setting);
  for (const auto& [key, entry] : setting.items()) {
    if (setting.is_object()) add(key, entry);
    if (entry.is_object())
      add(entry.value("name", nlohmann::json()), entry.value("template", nlohmann::json()));
  }
  return found;
}

// Only a processor reads chat_template.json, so it comes first only for a vision model.
JinjaDefinition templates_in_folder(const fs::path& folder, bool has_processor) {
  JinjaDefinition found{read_source(folder / kChatTemplateNames[0]),
                        read_source(folder / named_template("tool_use")),
                        {}};
  if (!found.source) found.source = read_source(folder / named_template("default"));
  std::array files{kTokenizerConfigFile, kChatTemplateNames[1]};
  if (has_processor) std::ranges::reverse(files);
  for (const std::string_view file : files) {
    if (!found.source && !found.tool_use) found = templates_in_settings(folder / file);
  }
  if (!found.source) std::swap(found.source, found.tool_use);
  return found;
}

std::vector<uint32_t> read_eos_ids(const fs::path& folder) {
  std::vector<uint32_t> ids;
  // A single number iterates as a list of one.
  for (const auto& id : read_setting(folder / "generation_config.json", "eos_token_id")) {
    if (id.is_number_unsigned() && id < UINT32_MAX) ids.push_back(id);
  }
  return ids;
}

// The tags that start and end turns. The tokenizer is not loaded yet, since it must be told of
// them.
std::vector<std::string> turn_markers(const ChatOptions& options) {
  const JinjaDefinition definition = JinjaDefinition::of(options.definition);
  const NamedTokens blanks{{"bos_token", ""}, {"eos_token", ""}};
  std::vector<std::string> markers;
  for (const auto& source : {definition.source, definition.tool_use}) {
    if (!source) continue;
    try {
      TextRenderer renderer(*source, options, blanks);
      const AnswerFormat format = probe_template(renderer, options, {});
      markers.insert(markers.end(), format.markers.begin(), format.markers.end());
    } catch (const Error&) {
      continue;  // The probe with the real tokens reports it.
    }
  }
  return markers;
}

}  // namespace

JinjaDefinition JinjaDefinition::of(const std::string& definition) {
  const nlohmann::json saved = nlohmann::json::parse(definition).at("jinja");
  JinjaDefinition read{{}, {}, saved.value("eos_ids", std::vector<uint32_t>())};
  if (saved.contains("source")) read.source = saved["source"];
  if (saved.contains("tool_use")) read.tool_use = saved["tool_use"];
  return read;
}

std::optional<std::string> load_jinja_template(const std::string& name_or_file) {
  nlohmann::json definition{{"jinja", nlohmann::json::object()}};
  if (name_or_file == "auto") return definition.dump();
  const fs::path extension = fs::path(name_or_file).extension();
  if (extension != ".jinja" && extension != ".jinja2" && extension != ".j2") return {};
  try {
    const std::optional<std::string> source = read_source(name_or_file);
    if (!source) throw Error("--template {} is no file; check the path", name_or_file);
    definition["jinja"]["source"] = skip_bom(*source);
    return definition.dump();
  } catch (const IoError&) {
    throw;
  } catch (const Error& error) {
    throw UsageError("{}", error.what());
  }
}

void complete_jinja_template(const fs::path& folder, ChatOptions& options) {
  const std::optional<Template::MediaTokens> media = find_model_media(folder);
  JinjaDefinition found = JinjaDefinition::of(options.definition);
  if (!found.source) found = templates_in_folder(folder, media.has_value());
  if (!found.source) {
    throw Error(
        "{} has no chat template, in chat_template.jinja or tokenizer_config.json; give "
        "--tokenizer the folder of the instruct model, or --template a .jinja file",
        folder.empty() ? "." : folder.string());
  }
  // The name has no path, so that the same template from another place is the same job.
  const std::string hash = format_hash(hash_bytes(*found.source + found.tool_use.value_or("")));
  nlohmann::json definition{
      {"name", "Jinja template " + hash.substr(0, 8)},
      {"jinja", {{"xxh3", hash}, {"source", *found.source}, {"eos_ids", read_eos_ids(folder)}}}};
  if (found.tool_use) definition["jinja"]["tool_use"] = *found.tool_use;
  options.definition = definition.dump();

  std::vector<std::string> markers = turn_markers(options);
  if (media) {
    definition["media"] = {
        {"processor", media->processor}, {"image", media->image},
        {"video", media->video},         {"before", media->before},
        {"after", media->after},         {"image_placeholder", media->image_placeholder}};
    add_markers_in(media->image_placeholder + media->image + media->video + media->after, "",
                   markers);
  }
  std::ranges::sort(markers);
  markers.erase(std::unique(markers.begin(), markers.end()), markers.end());
  definition["markers"] = markers;
  options.definition = definition.dump();
}

std::vector<TokenizerFile> with_jinja_template(std::span<const TokenizerFile> files,
                                               const std::string& definition) {
  std::vector<TokenizerFile> copies(files.begin(), files.end());
  const JinjaDefinition used = JinjaDefinition::of(definition);
  const auto set = [&](const fs::path& name, const std::optional<std::string>& content) {
    std::erase_if(copies, [&](const TokenizerFile& file) { return file.name_of_copy == name; });
    if (content) copies.push_back({{}, name, hash_bytes(*content), content});
  };
  set(kChatTemplateNames[0], used.source);
  set(kChatTemplateNames[1], {});
  set(named_template("default"), {});
  set(named_template("tool_use"), used.tool_use);
  return copies;
}

}  // namespace tokenmill
