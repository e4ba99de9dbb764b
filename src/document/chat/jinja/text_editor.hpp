#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "document/chat/jinja/answer_finder.hpp"

namespace tokenmill {

/// Changes a rendered conversation after the fact. What it inserts counts as the template's text.
class TextEditor {
 public:
  /// Replaces `size` bytes at `place`, which must be the template's. `text` must last until
  /// `apply`.
  void replace(size_t place, size_t size, std::string_view text) {
    edits_.push_back({place, size, text});
  }

  /// Makes the edits so far, and moves `spans` along. An insertion at the end of a span joins it.
  /// The result lasts until the next call.
  jinja::TracedText apply(jinja::TracedText original, std::vector<AnswerSpan>& spans);

 private:
  struct Edit {
    size_t place;
    size_t size;
    std::string_view text;
  };

  std::vector<Edit> edits_;
  std::string text_;
  std::vector<jinja::Run> runs_;
};

}  // namespace tokenmill
