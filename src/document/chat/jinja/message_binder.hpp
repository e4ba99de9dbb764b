#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "document/chat/jinja/rendered_chat.hpp"
#include "input/field_value.hpp"
#include "jinja/template.hpp"

namespace tokenmill {

/// The form in which a template takes messages.
struct MessageStyle {
  /// Whether content may be, or must be, a list of typed parts.
  enum class Parts : uint8_t { never, allowed, always };
  Parts parts = Parts::allowed;
  bool has_arguments_as_text = false;
  /// Names of roles that stay as the record has them, since the template knows them.
  std::vector<std::string_view> own_roles;
  /// What stands for an image or video in content that is a string.
  std::string_view image;
  std::string_view video;
};

/// A key that only the template may have a use for.
struct ExtraKey {
  const jinja::Value* key;
  const FieldValue* field;
};

/// Makes the values `messages` and `tools` as apply_chat_template passes them, with a label for
/// each part of the data. Roles and the standard keys count as the template's own text.
class MessageBinder {
 public:
  /// It appends to `chat.labels` and `extra_keys`.
  MessageBinder(const MessageStyle& style, jinja::Arena& arena, RenderedChat& chat,
                std::vector<ExtraKey>& extra_keys)
      : style_(style), arena_(arena), chat_(chat), extra_keys_(extra_keys) {}

  /// Those of `chat.messages`. A placeholder for which no file is left is text.
  jinja::Value messages(size_t images, size_t videos);
  jinja::Value tools(const FieldValue& definitions);

 private:
  using Value = jinja::Value;
  /// The keys that the binder sets itself. A missing value is left out.
  using OwnKeys = std::span<const std::pair<std::string_view, Value>>;

  jinja::Origin label(Label::Kind kind, std::string_view text = {});
  Value object(OwnKeys own, const FieldValue* source);
  Value message(const Message& message);
  [[nodiscard]] Value role(const Message& message) const;
  Value content(const Message& message);
  Value text(std::string_view text);
  Value part(std::string_view type, Value words, const FieldValue* source = nullptr);
  void split_at_media(std::string_view whole, bool as_parts, jinja::Growing<Value>& pieces);
  Value call(const ToolCall& call);

  const MessageStyle& style_;
  jinja::Arena& arena_;
  RenderedChat& chat_;
  std::vector<ExtraKey>& extra_keys_;
  uint32_t number_ = Label::kNoMessage;
  jinja::Origin other_ = jinja::kFromTemplate;
  size_t images_left_ = 0;
  size_t videos_left_ = 0;
};

}  // namespace tokenmill
