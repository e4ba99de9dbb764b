#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "document/chat/jinja/rendered_chat.hpp"

namespace tokenmill {

/// The text that a template writes before an answer.
struct AnswerHeader {
  /// The whole header, and then the parts of it that will do, the longest first.
  std::vector<std::string> forms;
  /// What the generation prompt has after the header, such as "<think>\n". The model is given that
  /// too, so it is not trained on.
  std::string prefill;
};

/// How a template starts and ends answers.
struct AnswerFormat {
  AnswerHeader header;
  /// Some templates start no new turn after a tool's result.
  AnswerHeader header_after_result;
  /// What stands before a tool call's name, from each of its tags on, the longest first. Some
  /// templates write no header before a later call, and that call then starts with one of these.
  std::vector<std::string> call_openings;
  /// Any of these ends an answer, and is trained on. The usual one is first.
  std::vector<std::string> closers;
  /// The tag that starts the next turn, if it is no closer. No answer reaches past it.
  std::string opener;
  /// All tags that start and end turns.
  std::vector<std::string> markers;
};

/// The bytes of the text that the model would generate for one message.
struct AnswerSpan {
  size_t begin = 0;
  size_t end = 0;
  uint32_t message = 0;
  /// Whether it ends with a closer.
  bool is_closed = true;
};

/// Finds the answers in a rendered conversation, in the order of the text.
class AnswerFinder {
 public:
  /// From their bytes, and the headers and closers around those. Throws BadRecord.
  void find(const RenderedChat& chat, const AnswerFormat& format, std::vector<AnswerSpan>& spans);

 private:
  /// Consecutive bytes of one message, with only the template's text between them.
  struct Stretch {
    uint32_t message = Label::kNoMessage;
    size_t begin = 0;
    size_t end = 0;
    /// The same without ids, names that are repeated, and other keys. Unset if nothing is left.
    size_t core_begin = SIZE_MAX;
    size_t core_end = 0;
  };

  void find_stretches(const RenderedChat& chat);
  void add_unplaced_answers(const RenderedChat& chat, const AnswerFormat& format);

  std::vector<Stretch> stretches_;
  std::vector<uint8_t> has_text_;
};

/// The spans that the template has marked with {% generation %}.
void find_generation_spans(const RenderedChat& chat, std::vector<AnswerSpan>& spans);

}  // namespace tokenmill
