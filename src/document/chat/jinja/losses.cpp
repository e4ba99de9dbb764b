#include "document/chat/jinja/losses.hpp"

#include <algorithm>

#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"
#include "document/chat/jinja/tags.hpp"
#include "jinja/runtime/characters.hpp"

namespace tokenmill {
namespace {

// Whether more is missing than white space could account for.
bool is_shortened(const Label& label) {
  std::string_view rest = jinja::without_trailing_space(jinja::without_leading_space(label.text));
  if (label.bytes_written >= rest.size()) return false;
  size_t solid = 0;
  while (!rest.empty()) {
    const size_t length = character_length(rest.front());
    if (!jinja::is_space(take_character(rest))) solid += length;
  }
  return label.bytes_written < solid;
}

// Without their ids, only the order of results tells the model which call each one answers.
bool has_results_out_of_order(const RenderedChat& chat) {
  const Message* caller = nullptr;
  ptrdiff_t last_call = -1;
  uint32_t last_place = 0;
  uint32_t place = 0;
  for (const Label& label : chat.labels) {
    if (label.kind == Label::Kind::content) place = label.begin;
    if (label.kind != Label::Kind::call_id) continue;
    const Message& message = *chat.messages[label.message];
    if (message.role != Role::result) {
      caller = &message;
      last_call = -1;
    } else if (caller != nullptr && label.bytes_written == 0) {
      const auto found = std::ranges::find(caller->calls, message.call_id, &ToolCall::id);
      const ptrdiff_t call = found - caller->calls.begin();
      if (found == caller->calls.end() || call == last_call) continue;
      if (last_call >= 0 && (call < last_call) == (place > last_place)) return true;
      last_call = call;
      last_place = place;
    }
  }
  return false;
}

}  // namespace

void check_losses(const RenderedChat& chat, Tally& tally) {
  using enum Label::Kind;
  for (const Label& label : chat.labels) {
    if (label.bytes_written > 0) {
      if (label.kind == content && is_shortened(label)) tally.text_left_out = 1;
      continue;
    }
    if (is_all_space(label.text)) continue;
    if (label.kind == reasoning) {
      tally.reasoning_left_out = 1;
    } else if (chat.is_answer(label.message)) {
      throw BadRecord(Drop("bad_conversation"),
                      "the chat template leaves out {} of message {}; give another --template",
                      label.kind != content ? "a tool call"
                      : chat.messages[label.message]->calls.empty()
                          ? "the answer"
                          : "the text beside the tool calls",
                      label.message + 1);
    } else if (label.kind == content && chat.messages[label.message]->role == Role::system) {
      tally.system_left_out = 1;
    } else {
      tally.text_left_out = 1;
    }
  }
  if (has_results_out_of_order(chat)) tally.results_out_of_order = 1;
}

}  // namespace tokenmill
