#include "core/utf8.hpp"
#include "tokenizer/normalize/character_map.hpp"
#include "tokenizer/normalize/normalizer.hpp"
#include "tokenizer/unicode/graphemes.hpp"

namespace tokenmill {
namespace {

// Unlike sentencepiece, Hugging Face maps by grapheme cluster. A cluster shorter than six bytes is
// replaced whole by the shortest rule that matches its start, even if that drops the rest of the
// cluster. A longer cluster is mapped character by character.
class GraphemeMapper final : public Normalizer {
 public:
  explicit GraphemeMapper(std::string_view bytes) : map_(bytes) { map_.add_starts_to(starts_); }

  std::string_view apply(std::string_view text, Scratch& out, Workspace& work) const override {
    Editor editor(text, out);
    for (size_t at = 0; (at = starts_.find(work.kernels, text, at)) < text.size();) {
      const auto rule = map_.match(text.substr(at), CharacterMap::Prefer::shortest);
      size_t length = character_length(text[at]);
      if (rule.length > 0) {
        const size_t unit = unit_at(text, at);
        if (rule.length <= unit) {
          editor.replace(at, at + unit, rule.replacement);
          length = unit;
        }
      }
      at += length;
    }
    return editor.result();
  }

 private:
  // The length of the short cluster that starts at `at`, or else of the character.
  [[nodiscard]] size_t unit_at(std::string_view text, size_t at) const {
    const size_t single = character_length(text[at]);
    size_t length = single;
    while (length < 6 && !graphemes_.is_boundary(text, at + length)) {
      length += character_length(text[at + length]);
    }
    return length > single && length < 6 && graphemes_.is_boundary(text, at) ? length : single;
  }

  CharacterMap map_;
  PairSet starts_;
  Graphemes graphemes_;
};

}  // namespace

NormalizerPtr map_graphemes(std::string_view character_map) {
  return std::make_unique<GraphemeMapper>(character_map);
}

}  // namespace tokenmill
