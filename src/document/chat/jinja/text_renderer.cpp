#include "document/chat/jinja/text_renderer.hpp"

#include <algorithm>
#include <ctime>
#include <exception>
#include <utility>

#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "document/chat/jinja/field_values.hpp"
#include "input/json/json_parser.hpp"

namespace tokenmill {
namespace {

std::tm midnight_of(const std::string& date) {
  for (const char* format : {"%Y-%m-%d", "%d %b %Y", "%b %d, %Y"}) {
    std::tm time{};
    const char* const end = ::strptime(date.c_str(), format, &time);
    const int day = time.tm_mday;
    // timegm sets the weekday, and moves a day that does not exist into the next month.
    if (end != nullptr && *end == '\0' && ::timegm(&time) != -1 && time.tm_mday == day) return time;
  }
  throw Error("the chat template formats --date, and \"{}\" is no date; give one like 2025-01-31",
              printable(date));
}

}  // namespace

TextRenderer::TextRenderer(std::string source, const ChatOptions& options,
                           const NamedTokens& tokens)
    : source_(std::move(source)),
      options_(options),
      parsed_(source_),
      renderer_(parsed_.input("strftime_now") ? midnight_of(options.date) : std::tm{}),
      messages_input_(parsed_.input("messages")),
      tools_input_(parsed_.input("tools")),
      prompt_input_(parsed_.input("add_generation_prompt")),
      system_{Role::system, ""} {
  constants_.restart(64 * kMiB);
  set_constant("tools", jinja::Value::none());
  set_constant("documents", jinja::Value::none());
  for (const auto& [name, token] : tokens) set_constant(name, constants_.keep(token));
  JsonParser parser;
  for (const auto& [name, json] : options.variables) {
    const FieldValue* const value = parser.parse(json);
    if (value == nullptr) throw Error("--template-var {} is no JSON; quote a string", name);
    set_constant(name, to_jinja(variable_strings_.keep(*value), jinja::kFromTemplate, constants_));
  }
  constant_count_ = inputs_.size();
  for (const std::string_view role : {"developer", "ipython", "function", "observation"}) {
    if (parsed_.mentions(role) && (role == "developer" || !parsed_.mentions("tool"))) {
      style.own_roles.push_back(role);
    }
  }
}

void TextRenderer::set_constant(std::string_view name, jinja::Value value) {
  if (const auto number = parsed_.input(name)) inputs_.push_back({*number, value});
}

void TextRenderer::place_labels() {
  const jinja::TracedText& output = chat_.output;
  for (size_t i = 0; i < output.runs.size(); ++i) {
    Label& label = chat_.labels[output.runs[i].origin & jinja::kMaxLabel];
    if (!std::exchange(label.has_place, true)) label.begin = output.runs[i].begin;
    label.end = static_cast<uint32_t>(output.end_of(i));
    label.bytes_written += label.end - output.runs[i].begin;
  }
}

void TextRenderer::render_once(const Conversation& conversation, bool adds_generation_prompt,
                               Limits limits) {
  arena_ = &renderer_.restart(limits.bytes);
  chat_.labels.assign(1, {});
  extra_keys_.clear();
  inputs_.resize(constant_count_);
  const auto set = [&](std::optional<uint32_t> number, jinja::Value value) {
    if (number) inputs_.push_back({*number, value});
  };
  MessageBinder binder(style, *arena_, chat_, extra_keys_);
  set(messages_input_, binder.messages(conversation.images.size(), conversation.videos.size()));
  if (conversation.tool_list != nullptr) set(tools_input_, binder.tools(*conversation.tool_list));
  set(prompt_input_, jinja::Value::of_bool(adds_generation_prompt));
  chat_.output = renderer_.render(parsed_, inputs_, limits.steps);
  place_labels();
}

const RenderedChat& TextRenderer::render(const Conversation& conversation, const Message* last,
                                         bool adds_generation_prompt, Limits limits) {
  chat_.messages.clear();
  if (conversation.messages.front().role != Role::system &&
      (!conversation.system.empty() || options_.system)) {
    system_.text = conversation.system.empty() ? *options_.system : conversation.system;
    if (!system_.text.empty()) chat_.messages.push_back(&system_);
  }
  for (const Message& message : conversation.messages) chat_.messages.push_back(&message);
  if (last != nullptr) chat_.messages.back() = last;

  // Most templates take a call's arguments as an object, and a few only as JSON text.
  std::exception_ptr first_error;
  for (const bool as_text : {false, true}) {
    style.has_arguments_as_text = as_text;
    try {
      render_once(conversation, adds_generation_prompt, limits);
      return chat_;
    } catch (const jinja::LimitError&) {
      failed_line_ = renderer_.line();
      throw;
    } catch (const jinja::RenderError&) {
      if (as_text) break;
      failed_line_ = renderer_.line();
      first_error = std::current_exception();
    }
    const auto has_calls = [](const Message* message) { return !message->calls.empty(); };
    if (std::ranges::none_of(chat_.messages, has_calls)) break;
  }
  std::rethrow_exception(first_error);
}

std::string TextRenderer::describe(const jinja::RenderError& error) const {
  return fmt::format("fails at line {}: {}", failed_line_, error.what());
}

}  // namespace tokenmill
