#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "document/chat/chat_options.hpp"
#include "storage/storage.hpp"

namespace tokenmill {

/// One of the files that transformers saves for a processor, or a part of one. A file that is
/// missing has no settings.
struct ProcessorFile {
  using Config = nlohmann::json;

  /// For a file that may be large: only its top strings are kept, and those of its named tokens.
  static constexpr bool kNamesOnly = true;

  explicit ProcessorFile(fs::path file, bool is_names_only = false) : path(std::move(file)) {
    const std::optional<FileStatus> status = stat_file(path);
    if (!status || status->kind != FileStatus::Kind::file) return;
    const auto keeps = [&](int depth, Config::parse_event_t event, const Config& key) {
      return !is_names_only || depth != 1 || event != Config::parse_event_t::key ||
             (key != "added_tokens_decoder" && key != "chat_template");
    };
    const bool is_small = status->stamp.size <= (is_names_only ? 8 * kMiB : 256 * kKiB);
    if (is_small) settings = Config::parse(read_file(path), keeps, false);
    if (is_small && settings.is_object()) return;
    if (!is_names_only) refuse("it is no small JSON object");
    settings = Config::object();
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw Error("{} is damaged ({}); fetch it again", path.string(), cause);
  }

  /// Since version 5, transformers nests the parts in processor_config.json, and prefers those.
  [[nodiscard]] ProcessorFile part(const char* name, const fs::path& own_file) const {
    if (!settings.contains(name) || !settings[name].is_object()) return ProcessorFile(own_file);
    ProcessorFile nested = *this;
    nested.settings = settings[name];
    return nested;
  }

  /// `key` may be a path such as "size/height".
  [[nodiscard]] uint64_t count(const std::string& key, uint64_t fallback,
                               uint64_t minimum = 1) const {
    const Config::json_pointer place("/" + key);
    if (!settings.contains(place) || settings[place].is_null()) return fallback;
    const Config& value = settings[place];
    if (!value.is_number_unsigned() || value < minimum || value > UINT32_MAX) {
      refuse(fmt::format("{} is {}", key, value.dump().substr(0, 40)));
    }
    return value;
  }

  [[nodiscard]] bool flag(const char* key, bool fallback) const {
    const Config value = settings.value(key, Config());
    return value.is_boolean() ? value.get<bool>() : fallback;
  }

  /// A tokenizer may keep a token's text in one of two nested places.
  [[nodiscard]] std::string text(const std::string& key, const std::string& fallback = "") const {
    for (const std::string& where : {key, key + "/content", "extra_special_tokens/" + key}) {
      const Config::json_pointer place("/" + where);
      if (settings.contains(place) && settings[place].is_string()) return settings[place];
    }
    return fallback;
  }

  /// CLIP's image processor crops unless it is told not to.
  [[nodiscard]] bool is_cropping() const {
    return flag("do_center_crop", !text("image_processor_type").starts_with("Siglip"));
  }

  [[nodiscard]] PixelRange pixels(PixelRange usual) const {
    return {count("min_pixels", count("size/shortest_edge", count("size/min_pixels", usual.min))),
            count("max_pixels", count("size/longest_edge", count("size/max_pixels", usual.max)))};
  }

  fs::path path;
  Config settings = Config::object();
};

}  // namespace tokenmill
