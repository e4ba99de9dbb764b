#include "document/chat/jinja/probe.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "document/chat/jinja/tags.hpp"
#include "input/json/json_parser.hpp"

namespace tokenmill {
namespace {

constexpr TextRenderer::Limits kProbeLimits{5'000'000, 4 * kMiB};

constexpr std::string_view kProbeValues = R"({
  "tools": [{"type": "function", "function": {"name": "look", "description": "Looks.",
    "parameters": {"type": "object", "required": ["at"],
                   "properties": {"at": {"type": "string", "description": "Where."}}}}}],
  "arguments": {"at": "sky"},
  "result": {"name": "look"},
  "parts": [{"type": "text", "text": "Words"}]})";

// The template's text after each message of a probe, up to the next message.
using Gaps = std::vector<std::string>;

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view up_to(std::string_view text, std::string_view end) {
  return end.empty() ? text : text.substr(0, text.find(end));
}

// A shortened header must still have a tag or a word, or it would be found anywhere.
AnswerHeader header_of(std::string_view text, std::string_view prefill, bool may_lose_end) {
  AnswerHeader header{{}, std::string(prefill)};
  if (text.empty()) return header;
  header.forms.emplace_back(text);
  const auto add = [&](std::string_view form) {
    const auto is_long = [](std::string_view unit) { return unit.size() > 1; };
    if (std::ranges::any_of(units_of(form), is_long)) header.forms.emplace_back(form);
  };
  const std::vector<std::string_view> units = units_of(text);
  for (size_t i = 1; i < units.size(); ++i) add(text.substr(units[i].data() - text.data()));
  for (size_t i = units.size() - 1; may_lose_end && i > 0; --i) {
    add(text.substr(0, units[i].data() - text.data()));
  }
  return header;
}

class Prober {
 public:
  Prober(TextRenderer& renderer, const ChatOptions& options)
      : renderer_(renderer), options_(options), values_(*parser_.parse(kProbeValues)) {}

  AnswerFormat run(std::span<const std::string> stop_tokens) {
    format_.closers = options_.answer_ends;
    if (format_.closers.empty()) format_.closers.assign(stop_tokens.begin(), stop_tokens.end());
    const bool needs_no_probe = renderer_.parsed().has_generation_tag() || options_.answer_start;
    const std::optional<Gaps> gaps = render_exchanges();
    if (!gaps && !needs_no_probe) {
      throw Error(
          "the chat template {}; give the variables that it needs with --template-var, or "
          "give another --template",
          failure_);
    }
    if (gaps) {
      learn_parts();
      learn_header(gaps->front());
      learn_closers(*gaps);
      learn_tools(gaps->back());
      for (const std::string& gap : *gaps) add_markers_in(gap, renderer_.source(), format_.markers);
    }
    if (options_.answer_start) format_.header = {{*options_.answer_start}, ""};
    if (format_.header.forms.empty() && !needs_no_probe) {
      throw Error(
          "the chat template writes no header before an answer, so the loss mask cannot be found; "
          "give --answer-start and --answer-end, or put {{% generation %}} around its answers");
    }
    add_markers_in(options_.answer_start.value_or(""), renderer_.source(), format_.markers);
    for (const std::string& end : options_.answer_ends) {
      add_markers_in(end, renderer_.source(), format_.markers);
    }
    return std::move(format_);
  }

 private:
  // A letter is a message: question, answer, call or result.
  [[nodiscard]] Conversation conversation_of(std::string_view turns) const {
    constexpr std::string_view kId = "call00001";
    Conversation conversation;
    conversation.system = has_system_ ? "Words" : "";
    if (has_tools_ || holds(turns, "c")) conversation.tool_list = values_.find("tools");
    for (const char turn : turns) {
      Message message{turn == 'q' ? Role::user : Role::assistant, turn == 'c' ? "" : "Words"};
      if (turn == 'c') message.calls.push_back({kId, "look", values_.find("arguments")});
      if (turn == 'r') {
        message.role = Role::result;
        message.call_id = kId;
        message.source = values_.find("result");
      }
      if (has_parts_) message.content = values_.find("parts");
      conversation.messages.push_back(std::move(message));
    }
    return conversation;
  }

  // Unset if the template fails, leaves a message out, or prints typed parts as a Python list.
  std::optional<Gaps> render(std::string_view turns, bool adds_generation_prompt = false) {
    const auto fail = [&](std::string cause) {
      if (failure_.empty()) failure_ = std::move(cause);
      return std::nullopt;
    };
    const Conversation conversation = conversation_of(turns);
    const RenderedChat* chat = nullptr;
    try {
      chat = &renderer_.render(conversation, nullptr, adds_generation_prompt, kProbeLimits);
    } catch (const jinja::LimitError& error) {
      throw Error("the chat template {}; correct it, or give another --template",
                  renderer_.describe(error));
    } catch (const jinja::RenderError& error) {
      return fail(renderer_.describe(error));
    }
    const size_t skipped = chat->messages.size() - turns.size();
    std::vector<std::pair<size_t, size_t>> places(turns.size(), {SIZE_MAX, 0});
    for (const Label& label : chat->labels) {
      if (label.bytes_written == 0 || label.message - skipped >= turns.size()) continue;
      const char turn = turns[label.message - skipped];
      if (has_parts_ && label.kind == Label::Kind::other) return std::nullopt;
      if (turn == 'c' && label.kind != Label::Kind::arguments) continue;
      auto& [begin, end] = places[label.message - skipped];
      begin = std::min<size_t>(begin, label.begin);
      end = std::max<size_t>(end, label.end);
    }
    places.emplace_back(chat->output.text.size(), 0);
    Gaps gaps;
    for (size_t i = 0; i < turns.size(); ++i) {
      if (places[i].first == SIZE_MAX) return fail("leaves out a question or an answer");
      const size_t size = saturating_sub(places[i + 1].first, places[i].second);
      const std::string_view gap = chat->output.text.substr(places[i].second, size);
      gaps.emplace_back(gap.substr(0, character_start(gap, 4096)));
    }
    return gaps;
  }

  // Tries what some templates insist on, until one conversation is rendered.
  std::optional<Gaps> render_exchanges() {
    for (const std::string_view turns : {"qaqa", "qa"}) {
      for (unsigned choice = 0; choice < 8; ++choice) {
        using enum MessageStyle::Parts;
        renderer_.style.parts = (choice & 1U) != 0 ? always : never;
        has_tools_ = (choice & 2U) != 0;
        has_system_ = (choice & 4U) != 0;
        has_parts_ = renderer_.style.parts == always;
        std::optional<Gaps> gaps = render(turns);
        has_parts_ = false;
        if (gaps) return gaps;
      }
    }
    renderer_.style.parts = MessageStyle::Parts::allowed;
    return {};
  }

  void learn_parts() {
    using enum MessageStyle::Parts;
    if (renderer_.style.parts == always) return;
    renderer_.style.parts = allowed;
    has_parts_ = true;
    if (!render("qa")) renderer_.style.parts = never;
    has_parts_ = false;
  }

  // The header is the longest start of the generation prompt that also stands before a past answer.
  void learn_header(std::string_view before_answer) {
    const std::string plain = render("q").value_or(Gaps(1))[0];
    const std::string prompted = render("q", true).value_or(Gaps(1))[0];
    std::string_view prompt =
        std::string_view(prompted).substr(shared_start(prompted, plain).size());
    if (is_all_space(prompt)) {
      // The header is the end of the question's turn, or the template has no generation prompt.
      const bool lacks_prompt = before_answer.starts_with(prompted) &&
                                !is_all_space(before_answer.substr(prompted.size()));
      prompt = lacks_prompt || prompted.empty() ? before_answer : prompted;
    }
    size_t size = 0;
    for (const std::string_view unit : units_of(prompt)) {
      // Whether a thought is opened differs from answer to answer.
      const bool ends = is_markup(unit, renderer_.source()) && holds(unit, "think") && size > 0;
      if (ends || !holds(before_answer, prompt.substr(0, size + unit.size()))) break;
      size += unit.size();
    }
    format_.header = header_of(prompt.substr(0, size), prompt.substr(size), false);
  }

  [[nodiscard]] std::vector<std::string> markers_in(std::string_view text) const {
    std::vector<std::string> markers;
    add_markers_in(text, renderer_.source(), markers);
    return markers;
  }

  [[nodiscard]] bool has_closer(std::string_view text) const {
    return std::ranges::any_of(format_.closers,
                               [&](const std::string& closer) { return holds(text, closer); });
  }

  void add_closer(const std::string& closer) {
    if (options_.answer_ends.empty() && !has_closer(closer)) format_.closers.push_back(closer);
  }

  void learn_closers(const Gaps& gaps) {
    const std::string& after_answer = gaps[1];
    const std::vector<std::string> after_question = markers_in(gaps[0]);
    if (!after_question.empty() && holds(after_answer, after_question.front())) {
      add_closer(after_question.front());
    }
    for (const std::string& gap : {after_answer, gaps.back()}) {
      const std::vector<std::string> markers = markers_in(gap);
      if (!has_closer(gap) && !markers.empty()) add_closer(markers.front());
    }
    std::ranges::stable_sort(format_.closers, {},
                             [&](const std::string& closer) { return after_answer.find(closer); });
    if (gaps.size() < 4 || !has_closer(after_answer)) return;
    const size_t end = after_answer.find(format_.closers.front()) + format_.closers.front().size();
    for (const std::string& marker : markers_in(after_answer.substr(end))) {
      if (format_.opener.empty() && !has_closer(marker)) format_.opener = marker;
    }
    // It cannot be a limit if it also stands before the closer.
    if (holds(after_answer.substr(0, end), format_.opener)) format_.opener.clear();
  }

  void learn_call_openings(std::string_view before_arguments) {
    if (format_.header.forms.empty()) return;
    const std::string& header = format_.header.forms.front();
    const size_t at = before_arguments.rfind(header);
    if (at == std::string_view::npos) return;
    const std::string_view opening = up_to(before_arguments.substr(at + header.size()), "look");
    for (const std::string_view unit : units_of(opening)) {
      if (is_tag(unit))
        format_.call_openings.emplace_back(opening.substr(unit.data() - opening.data()));
    }
  }

  // A call may have a closer of its own, and the answer after a result a header of its own.
  void learn_tools(std::string_view after_last_answer) {
    const std::optional<Gaps> whole = render("qcra");
    if (!whole) return;
    learn_call_openings(whole->front());
    const std::string_view after_call = up_to((*whole)[1], format_.opener);
    if (!has_closer(after_call)) {
      const std::string at_end = render("qc").value_or(Gaps(2))[1];
      const std::string_view own = shared_start(after_call, at_end);
      // If the last answer has no closer, the model stops at the tag that starts the next turn.
      const std::vector<std::string> next = markers_in(after_call.substr(own.size()));
      if (const std::vector<std::string> markers = markers_in(own); !markers.empty()) {
        add_closer(markers.back());
      } else if (!next.empty() && !has_closer(after_last_answer)) {
        add_closer(next.front());
      }
    }
    const std::string& before_answer = (*whole)[2];
    const std::string prompted = render("qcr", true).value_or(Gaps(3))[2];
    const std::string_view shared = shared_start(prompted, before_answer);
    format_.header_after_result =
        header_of(shared.empty() ? before_answer : shared, prompted.substr(shared.size()), true);
    add_markers_in(std::string(after_call) + before_answer, renderer_.source(), format_.markers);
  }

  TextRenderer& renderer_;
  const ChatOptions& options_;
  JsonParser parser_;
  const FieldValue& values_;
  bool has_tools_ = false;
  bool has_system_ = false;
  bool has_parts_ = false;
  std::string failure_;
  AnswerFormat format_;
};

}  // namespace

AnswerFormat probe_template(TextRenderer& renderer, const ChatOptions& options,
                            std::span<const std::string> stop_tokens) {
  return Prober(renderer, options).run(stop_tokens);
}

}  // namespace tokenmill
