#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tokenmill {

struct FieldValue;

/// In the order of kRoleNames.
enum class Role : uint8_t { system, user, assistant, call, result };

inline constexpr std::string_view kImagePlaceholder = "<image>";
inline constexpr std::string_view kVideoPlaceholder = "<video>";

/// Its views and pointers last as long as the record.
struct ToolCall {
  std::string_view id;
  std::string_view name;
  /// An object, unless the record has something else that is not JSON in a string.
  const FieldValue* arguments = nullptr;
  /// The call as the record has it, if that is OpenAI's {"function": {...}}.
  const FieldValue* source = nullptr;
};

struct Message {
  Role role = Role::user;
  std::string text;
  /// Of tools that were called at once.
  std::vector<std::string> later_results = {};
  bool is_trained = true;

  // The rest is set only for a Jinja template, which writes calls and reasoning itself. `text` is
  // then the content alone.
  std::string_view reasoning = {};
  std::vector<ToolCall> calls = {};
  /// Of a result: the id of the call that it answers.
  std::string_view call_id = {};
  /// The message's object and its content in the record, if it has such. The template also gets
  /// the object's other keys, and typed parts as they are.
  const FieldValue* source = nullptr;
  const FieldValue* content = nullptr;
};

/// A file that the record names, or one that it holds.
struct Image {
  /// Empty if there is `data`, which lasts as long as the record.
  std::string path = {};
  std::string_view data = {};
  bool is_base64 = false;
};

struct Video {
  std::vector<std::string> paths;
  bool is_frames = false;
};

/// A record of any shape. Its messages take turns, from a question to an answer. For a Jinja
/// template they are in the record's order instead, with system messages and each result among
/// them.
struct Conversation {
  std::string system;
  /// As the template writes them. Set but empty for an empty list in a string.
  std::optional<std::string> tools;
  /// For a Jinja template, in place of `tools`: a list of definitions, or one.
  const FieldValue* tool_list = nullptr;
  std::vector<Message> messages;
  /// Of a pair: what stands in for the last message on the other side.
  std::optional<Message> rejected;
  std::vector<Image> images;
  std::vector<Video> videos;
};

}  // namespace tokenmill
