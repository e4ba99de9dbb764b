#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tokenmill {

/// A chat template, as docs/templates.md describes it.
struct Template {
  /// Each string is encoded on its own.
  using Slots = std::vector<std::string>;
  static constexpr std::string_view kContent = "{{content}}";
  static constexpr std::string_view kBos = "{{bos}}";
  static constexpr std::string_view kEos = "{{eos}}";

  enum class Cut : uint8_t { turns, end, halve };

  struct Turn {
    Slots user;
    Slots assistant;
  };

  struct Tools {
    std::string prompt;
    std::string definition;
    unsigned indent = 0;
    /// Around each call. If it is empty, several calls are one JSON list.
    std::string call;
    std::string arguments_key;
    Slots result;
    std::string between_results;
  };

  struct MediaTokens {
    std::string processor;
    std::string image;
    std::string video;
    std::string before;
    std::string after;
    /// What a Jinja template writes for an image. `before`, the image's tokens and `after` replace
    /// it.
    std::string image_placeholder = {};
  };

  /// Throws nlohmann's exceptions, or an Error that says what is wrong.
  explicit Template(const std::string& definition);

  [[nodiscard]] bool uses(std::string_view slot) const;
  /// False if the answer is the template's own.
  [[nodiscard]] bool needs_answer() const;

  std::string name;
  /// The model's own template. Of the other members, only `markers` and `media` then vary.
  bool is_jinja = false;
  Slots prefix;
  Slots system;
  std::string default_system;
  bool system_in_user = false;
  /// A record gets one of them.
  std::vector<Turn> variants;
  bool reasoning = false;
  bool joined = false;
  Cut cut = Cut::turns;
  bool bos_if_default = false;
  std::string eos;
  std::vector<std::string> add_tokens;
  std::vector<std::string> markers;
  std::optional<Tools> tools;
  std::optional<MediaTokens> media;
};

/// `pattern` with `content` in place of its first {{content}}.
std::string filled(std::string_view pattern, std::string_view content,
                   std::string_view blank = Template::kContent);

}  // namespace tokenmill
