#include "document/chat/chat_rows.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "core/utf8.hpp"
#include "input/json/json_parser.hpp"

namespace tokenmill {
namespace {

using ChatRow = OptionRow<ChatOptions>;

ChatRow field_row(std::string_view name, const char* help) {
  const std::string part(name.substr(0, name.rfind('-')));
  return {{.name = name, .placeholder = "PATH", .help = help},
          [part](const OptionValue& value, ChatOptions& out) { out.fields[part] = value.utf8(); }};
}

ChatRow media_row(std::string_view name, const char* help, std::string_view default_value,
                  uint64_t& (*limit)(MediaLimits&)) {
  return {{.name = name,
           .type = ValueType::count,
           .placeholder = "N",
           .help = help,
           .default_value = default_value},
          [limit](const OptionValue& value, ChatOptions& out) {
            limit(out.limits) = value.count(1, UINT32_MAX);
          }};
}

void store_role(const OptionValue& value, ChatOptions& options) {
  const std::string& given = value.raw();
  const size_t equals = given.rfind('=');
  const std::string role = given.substr(equals + 1);
  if (equals == std::string::npos || !is_valid_utf8(given) ||
      std::ranges::find(kRoleNames, role) == kRoleNames.end()) {
    value.refuse(fmt::format("NAME=ROLE, where ROLE is one of {}", fmt::join(kRoleNames, ", ")));
  }
  options.roles[given.substr(0, equals)] = role;
}

void store_video_fps(const OptionValue& value, ChatOptions& options) {
  const bool is_in_range = value.number() > 0 && value.number() <= 1000;
  if (!is_in_range) value.refuse("a number above 0, up to 1,000");
  options.limits.video_fps = value.number();
}

void store_variable(const OptionValue& value, ChatOptions& options) {
  const std::string& given = value.utf8();
  const size_t equals = given.find('=');
  const std::string name = given.substr(0, equals);
  if (equals == std::string::npos || name.empty() ||
      JsonParser().parse(given.substr(equals + 1)) == nullptr) {
    value.refuse(R"(NAME=JSON, such as enable_thinking=false or 'effort="high"')");
  }
  if (name == "messages" || name == "add_generation_prompt") {
    value.refuse("a variable that tokenmill does not set itself");
  }
  options.variables[name] = given.substr(equals + 1);
}

}  // namespace

const OptionRows<ChatOptions>& chat_rows() {
  using Value = const OptionValue&;
  using Out = ChatOptions&;
  static const OptionRows<ChatOptions> rows{
      {{.name = "kind",
        .placeholder = "KIND",
        .help = "preference, or chat for the chosen side alone (default: by the first record)",
        .choices = choices_of(kChatKinds)},
       [](Value value, Out out) { out.is_preference = value.choice() == 1; }},
      {{.name = "mask-history", .type = ValueType::flag, .help = "train on the last answer only"},
       [](Value value, Out out) { out.mask_history = value.is_on(); }},
      {{.name = "train-on-prompt", .type = ValueType::flag, .help = "train on the questions too"},
       [](Value value, Out out) { out.train_on_prompt = value.is_on(); }},
      {{.name = "kto-labels",
        .placeholder = "POLICY",
        .help = "reject a record whose label or kto_tag is false or 0, or ignore those fields",
        .default_value = "reject",
        .choices = {"reject", "ignore"}},
       [](Value value, Out out) { out.ignores_labels = value.choice() == 1; }},
      {{.name = "system",
        .placeholder = "STR",
        .help = "the system message of records that have none (default: the template's)"},
       [](Value value, Out out) { out.system = value.raw().empty() ? "" : value.utf8(); }},
      {{.name = "date",
        .placeholder = "STR",
        .help = "what a template gives as today's date",
        .default_value = "26 Jul 2024"},
       [](Value value, Out out) { out.date = value.utf8(); }},
      {{.name = "template-var",
        .placeholder = "NAME=JSON",
        .help = "a variable of a Jinja template, such as enable_thinking=false; may be repeated",
        .effect = Effect::ids,
        .repeats = true},
       store_variable},
      {{.name = "answer-start",
        .placeholder = "STR",
        .help = "the header that a Jinja template writes before an answer (default: found by "
                "rendering it)"},
       [](Value value, Out out) {
         out.answer_start = value.raw().empty() ? "" : unescaped(value.utf8());
       }},
      {{.name = "answer-end",
        .placeholder = "STR",
        .help = "a token with which it ends an answer; may be repeated (default: found likewise)",
        .repeats = true},
       [](Value value, Out out) { out.answer_ends.push_back(unescaped(value.utf8())); }},
      {{.name = "close-answers",
        .type = ValueType::flag,
        .help = "add the end token to answers that a Jinja template leaves without one"},
       [](Value value, Out out) { out.closes_answers = value.is_on(); }},
      field_row("messages-field", "the list of messages, if it has an unusual name; likewise:"),
      field_row("role-field", "a message's speaker"),
      field_row("content-field", "a message's text"),
      field_row("prompt-field", "the question"),
      field_row("input-field", "what follows the question, on a new line"),
      field_row("response-field", "the answer"),
      field_row("chosen-field", "the better answer of a pair"),
      field_row("rejected-field", "the worse answer"),
      field_row("history-field", "earlier [question, answer] pairs"),
      field_row("system-field", "the system message"),
      field_row("tools-field", "the definitions of tools"),
      field_row("images-field", "images, or their paths"),
      field_row("videos-field", "the paths of videos"),
      {{.name = "role",
        .placeholder = "NAME=ROLE",
        .help = "an unusual speaker is system, user, assistant, call or result; may be repeated",
        .repeats = true},
       store_role},
      {{.name = "copy-media",
        .type = ValueType::flag,
        .help = "write the images that lie inside the input into the dataset, as files"},
       [](Value value, Out out) { out.copies_media = value.is_on(); }},
      {{.name = "literal-media-tags",
        .type = ValueType::flag,
        .help = "keep an <image> or <video> that stands for no file as text"},
       [](Value value, Out out) { out.keeps_literal_tags = value.is_on(); }},
      media_row("image-max-pixels", "larger images are shrunk to this area", "589824",
                [](MediaLimits& limits) -> uint64_t& { return limits.image.max; }),
      media_row("image-min-pixels", "smaller images are enlarged to this area", "1024",
                [](MediaLimits& limits) -> uint64_t& { return limits.image.min; }),
      media_row("video-max-pixels", "larger video frames are shrunk to this area", "65536",
                [](MediaLimits& limits) -> uint64_t& { return limits.video.max; }),
      media_row("video-min-pixels", "smaller video frames are enlarged to this area", "256",
                [](MediaLimits& limits) -> uint64_t& { return limits.video.min; }),
      media_row("video-max-frames", "the most frames taken of a video", "128",
                [](MediaLimits& limits) -> uint64_t& { return limits.video_frames; }),
      {{.name = "video-fps",
        .type = ValueType::number,
        .placeholder = "N",
        .help = "the frames taken of each second",
        .default_value = "2"},
       store_video_fps},
  };
  return rows;
}

}  // namespace tokenmill
