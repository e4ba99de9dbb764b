#include "document/chat/jinja/answer_finder.hpp"

#include <algorithm>
#include <optional>

#include "document/chat/bad_record.hpp"
#include "document/chat/jinja/tags.hpp"
#include "jinja/runtime/characters.hpp"

namespace tokenmill {
namespace {

// The place after the last header in `window`, and after as much of the prefill as follows it.
std::optional<size_t> after_header(std::string_view window, const AnswerHeader& header) {
  for (const std::string& form : header.forms) {
    const size_t at = window.rfind(form);
    if (at == std::string_view::npos) continue;
    const size_t end = at + form.size();
    return end + shared_start(header.prefill, window.substr(end)).size();
  }
  return {};
}

std::optional<size_t> start_of_call(std::string_view window, const AnswerFormat& format) {
  for (const std::string& opening : format.call_openings) {
    if (window.ends_with(opening)) return window.size() - opening.size();
  }
  return {};
}

// `window` is the text from the answer's last byte to the next message. Sets `span.end`, which is
// at its start.
void close_span(std::string_view window, const AnswerFormat& format, bool is_final_call,
                AnswerSpan& span) {
  if (!format.closers.empty() && window.starts_with(format.closers[0])) {
    span.end += format.closers[0].size();
    return;
  }
  const size_t opener = format.opener.empty() ? std::string_view::npos : window.find(format.opener);
  window = window.substr(0, opener);
  size_t first = std::string_view::npos;
  size_t size = 0;
  for (const std::string& closer : format.closers) {
    const size_t at = window.find(closer);
    if (at >= first) continue;
    first = at;
    size = closer.size();
  }
  span.is_closed = first != std::string_view::npos;
  if (span.is_closed) {
    span.end += first + size;
  } else if (opener != std::string_view::npos || is_final_call) {
    span.end += jinja::without_trailing_space(window).size();
  }
}

}  // namespace

void AnswerFinder::find_stretches(const RenderedChat& chat) {
  using enum Label::Kind;
  has_text_.assign(chat.messages.size(), 0);
  for (const Label& label : chat.labels) {
    if (label.kind <= arguments && label.bytes_written > 0) has_text_[label.message] = 1;
  }
  stretches_.clear();
  const jinja::TracedText& output = chat.output;
  for (size_t i = 0; i < output.runs.size(); ++i) {
    if ((output.runs[i].origin & jinja::kMaxLabel) == jinja::kFromTemplate) continue;
    const Label& label = chat.label_of(output.runs[i]);
    const size_t begin = output.runs[i].begin;
    const size_t end = output.end_of(i);
    // The place of an empty string counts only for a message that is all empty.
    if (begin == end && (label.kind != content || has_text_[label.message] != 0)) continue;
    if (stretches_.empty() || stretches_.back().message != label.message) {
      stretches_.push_back({label.message, begin});
    }
    Stretch& stretch = stretches_.back();
    stretch.end = end;
    // Some templates repeat a call's name over its result.
    if (label.kind > arguments || (label.kind == call_name && begin != label.begin)) continue;
    stretch.core_begin = std::min(stretch.core_begin, begin);
    stretch.core_end = end;
  }
}

// A template may skip the content of an empty answer, and still write its turn.
void AnswerFinder::add_unplaced_answers(const RenderedChat& chat, const AnswerFormat& format) {
  const std::string& header = format.header.forms.front();
  auto next = stretches_.begin();
  for (uint32_t message = 0; message < chat.messages.size(); ++message) {
    if (!chat.is_answer(message) || has_text_[message] != 0) continue;
    next = std::find_if(next, stretches_.end(), [&](const Stretch& stretch) {
      return stretch.message >= message && stretch.message != Label::kNoMessage;
    });
    if (next != stretches_.end() && next->message == message && next->core_begin != SIZE_MAX)
      continue;
    const size_t from = next == stretches_.begin() ? 0 : std::prev(next)->end;
    const size_t to = next == stretches_.end() ? chat.output.text.size() : next->begin;
    const std::string_view window = chat.output.text.substr(from, to - from);
    const size_t at = window.find(header);
    if (at == std::string_view::npos) continue;
    size_t place = at + header.size();
    place += from + shared_start(format.header.prefill, window.substr(place)).size();
    next = stretches_.insert(next, {message, place, place, place, place});
  }
}

void AnswerFinder::find(const RenderedChat& chat, const AnswerFormat& format,
                        std::vector<AnswerSpan>& spans) {
  find_stretches(chat);
  add_unplaced_answers(chat, format);
  spans.clear();
  const std::string_view text = chat.output.text;
  for (size_t i = 0; i < stretches_.size(); ++i) {
    const Stretch& own = stretches_[i];
    if (!chat.is_answer(own.message) || own.core_begin == SIZE_MAX) continue;
    const Stretch before = i > 0 ? stretches_[i - 1] : Stretch();
    const size_t from = std::max(before.end, spans.empty() ? 0 : spans.back().end);
    const std::string_view window = text.substr(from, own.core_begin - from);
    std::optional<size_t> start = after_header(window, format.header);
    if (!start && before.message != Label::kNoMessage) {
      const Role previous = chat.messages[before.message]->role;
      if (previous == Role::result) start = after_header(window, format.header_after_result);
      // Two answers in a row may share one turn.
      if (chat.is_answer(before.message) && before.core_begin != SIZE_MAX) start = 0;
    }
    if (!start && !chat.messages[own.message]->calls.empty()) start = start_of_call(window, format);
    if (!start) {
      throw BadRecord(Drop("bad_conversation"),
                      "the chat template writes no header before message {}, so its loss mask is "
                      "not known; name the header with --answer-start",
                      own.message + 1);
    }
    AnswerSpan& span = spans.emplace_back(AnswerSpan{from + *start, own.core_end, own.message});
    const bool is_last = i + 1 == stretches_.size();
    const size_t to = is_last ? text.size() : stretches_[i + 1].begin;
    close_span(text.substr(own.core_end, to - own.core_end), format,
               is_last && !chat.messages[own.message]->calls.empty(), span);
  }
}

// A span belongs to the answer whose bytes it holds. One without any belongs to the answer that was
// written last, or after a question to the next answer.
void find_generation_spans(const RenderedChat& chat, std::vector<AnswerSpan>& spans) {
  spans.clear();
  const jinja::TracedText& output = chat.output;
  uint32_t message = 0;
  for (size_t i = 0; i < output.runs.size(); ++i) {
    const jinja::Run& run = output.runs[i];
    const Label& label = chat.label_of(run);
    if (label.kind <= Label::Kind::arguments) message = std::max(message, label.message);
    while (message + 1 < chat.messages.size() && !chat.is_answer(message)) ++message;
    if ((run.origin & jinja::kGenerated) == 0) continue;
    if (spans.empty() || spans.back().end != run.begin || spans.back().message != message) {
      spans.push_back({run.begin, run.begin, message});
    }
    spans.back().end = output.end_of(i);
  }
}

}  // namespace tokenmill
