#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "document/chat/conversation.hpp"
#include "jinja/origin.hpp"

namespace tokenmill {

/// What one origin stands for, and where the template has written it.
struct Label {
  enum class Kind : uint8_t { content, reasoning, call_name, arguments, call_id, other, tools };
  static constexpr uint32_t kNoMessage = UINT32_MAX;

  Kind kind = Kind::other;
  uint32_t message = kNoMessage;
  /// What is lost if nothing of it is written. Blank if that is no loss.
  std::string_view text = {};

  /// Set by the render. An empty string has a place too.
  bool has_place = false;
  uint32_t begin = 0;
  uint32_t end = 0;
  uint32_t bytes_written = 0;
};

/// A conversation as text. It lasts until the next render.
struct RenderedChat {
  jinja::TracedText output;
  /// As the template was given them.
  std::vector<const Message*> messages;
  /// By origin. The first is that of the template's own text.
  std::vector<Label> labels;

  [[nodiscard]] const Label& label_of(const jinja::Run& run) const {
    return labels[run.origin & jinja::kMaxLabel];
  }
  [[nodiscard]] bool is_answer(uint32_t message) const {
    return message < messages.size() &&
           (messages[message]->role == Role::assistant || messages[message]->role == Role::call);
  }
};

}  // namespace tokenmill
