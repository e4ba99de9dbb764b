#include "document/chat/jinja/text_editor.hpp"

#include <algorithm>
#include <utility>

namespace tokenmill {

jinja::TracedText TextEditor::apply(jinja::TracedText original, std::vector<AnswerSpan>& spans) {
  if (edits_.empty()) return original;
  std::vector<Edit> edits = std::exchange(edits_, {});
  std::ranges::sort(edits, {}, [](const Edit& edit) { return std::pair(edit.place, edit.size); });
  text_.clear();
  runs_.clear();
  const auto append = [&](std::string_view text, jinja::Origin origin) {
    runs_.push_back({static_cast<uint32_t>(text_.size()), origin});
    text_ += text;
  };
  size_t run = 0;
  size_t done = 0;
  const auto copy_to = [&](size_t end) {
    while (done < end) {
      while (original.end_of(run) <= done) ++run;
      const size_t size = std::min(end, original.end_of(run)) - done;
      append(original.text.substr(done, size), original.runs[run].origin);
      done += size;
    }
  };
  auto edit = edits.begin();
  const auto move = [&](size_t place) {
    for (; edit != edits.end() && edit->place + edit->size <= place; ++edit) {
      copy_to(edit->place);
      append(edit->text, jinja::kFromTemplate);
      done = edit->place + edit->size;
    }
    // A place inside a replaced text moves to its start.
    copy_to(edit != edits.end() ? std::min(place, edit->place) : place);
    return text_.size();
  };
  for (AnswerSpan& span : spans) {
    // An empty answer must not start after its own closer.
    const bool is_empty = span.begin == span.end && span.begin > 0;
    span.begin = is_empty ? move(span.begin - 1) + 1 : move(span.begin);
    span.end = move(span.end);
  }
  move(original.text.size());
  return {text_, runs_};
}

}  // namespace tokenmill
