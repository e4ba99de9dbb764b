#include "document/chat/transcript.hpp"

#include <algorithm>
#include <string>

#include "core/utf8.hpp"

namespace tokenmill {
namespace {

constexpr std::string_view kHumanMark = "\n\nHuman:";
constexpr std::string_view kAssistantMark = "\n\nAssistant:";

}  // namespace

bool is_transcript(std::string_view text) {
  return trimmed(text).starts_with(trimmed(kHumanMark)) &&
         text.find(kAssistantMark) != std::string_view::npos;
}

void add_transcript(std::string_view text, Conversation& conversation) {
  text.remove_prefix(text.find(':') + 1);
  for (bool is_human = true;; is_human = !is_human) {
    const std::string_view next_mark = is_human ? kAssistantMark : kHumanMark;
    const size_t end = text.find(next_mark);
    std::string_view said = text.substr(0, end);
    if (said.starts_with(' ')) said.remove_prefix(1);
    conversation.messages.push_back({is_human ? Role::user : Role::assistant, std::string(said)});
    if (end == std::string_view::npos) return;
    text.remove_prefix(end + next_mark.size());
  }
}

}  // namespace tokenmill
