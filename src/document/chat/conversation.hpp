#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tokenmill {

/// In the order of kRoleNames.
enum class Role : uint8_t { system, user, assistant, call, result };

inline constexpr std::string_view kImagePlaceholder = "<image>";
inline constexpr std::string_view kVideoPlaceholder = "<video>";

struct Message {
  Role role = Role::user;
  std::string text;
  /// Of tools that were called at once.
  std::vector<std::string> later_results = {};
  bool is_trained = true;
};

struct Video {
  std::vector<std::string> paths;
  bool is_frames = false;
};

/// A record of any shape. Its messages take turns, from a question to an answer.
struct Conversation {
  std::string system;
  /// As the template writes them. Set but empty for an empty list in a string.
  std::optional<std::string> tools;
  std::vector<Message> messages;
  /// Of a pair: what stands in for the last message on the other side.
  std::optional<Message> rejected;
  std::vector<std::string> images;
  std::vector<Video> videos;
};

}  // namespace tokenmill
