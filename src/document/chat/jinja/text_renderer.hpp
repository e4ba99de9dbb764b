#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "document/chat/chat_options.hpp"
#include "document/chat/jinja/message_binder.hpp"

namespace tokenmill {

/// Such as "bos_token", with the token's text.
using NamedTokens = std::map<std::string, std::string>;

/// Runs one Jinja template on conversations, as apply_chat_template does.
class TextRenderer {
 public:
  struct Limits {
    uint64_t steps = 0;
    uint64_t bytes = 0;
  };

  /// `options` must outlive it. Throws if the template needs --date, and that is no date.
  TextRenderer(std::string source, const ChatOptions& options, const NamedTokens& tokens);

  /// `last` stands in for the last message, unless it is null. Throws jinja::RenderError.
  const RenderedChat& render(const Conversation& conversation, const Message* last,
                             bool adds_generation_prompt, Limits limits);

  /// Of the last render.
  [[nodiscard]] uint64_t memory_used() const { return arena_->charged(); }
  [[nodiscard]] std::span<const ExtraKey> extra_keys() const { return extra_keys_; }
  /// "fails at line N: ..."
  [[nodiscard]] std::string describe(const jinja::RenderError& error) const;

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] const jinja::Template& parsed() const { return parsed_; }

  MessageStyle style;

 private:
  void set_constant(std::string_view name, jinja::Value value);
  void render_once(const Conversation& conversation, bool adds_generation_prompt, Limits limits);
  void place_labels();

  std::string source_;
  const ChatOptions& options_;
  jinja::Template parsed_;
  jinja::Renderer renderer_;
  jinja::Arena* arena_ = nullptr;
  FieldTree variable_strings_;
  jinja::Arena constants_;
  /// The constants, and after them the inputs of a render.
  std::vector<jinja::Input> inputs_;
  size_t constant_count_ = 0;
  std::optional<uint32_t> messages_input_;
  std::optional<uint32_t> tools_input_;
  std::optional<uint32_t> prompt_input_;

  Message system_;
  RenderedChat chat_;
  std::vector<ExtraKey> extra_keys_;
  uint32_t failed_line_ = 0;
};

}  // namespace tokenmill
