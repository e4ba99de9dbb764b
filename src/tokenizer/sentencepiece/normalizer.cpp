#include <algorithm>

#include "tokenizer/normalize/character_map.hpp"
#include "tokenizer/sentencepiece/models.hpp"
#include "tokenizer/trie.hpp"
#include "tokenizer/vocabulary.hpp"

namespace tokenmill {
namespace {

class SentencePieceNormalizer final : public Normalizer {
 public:
  explicit SentencePieceNormalizer(const SentencePieceModel& model)
      : map_(model.character_map),
        dummy_prefix_(model.add_dummy_prefix && !model.whitespace_as_suffix),
        dummy_suffix_(model.add_dummy_prefix && model.whitespace_as_suffix),
        collapse_spaces_(model.remove_extra_whitespaces),
        escape_(model.escape_whitespaces) {
    map_.add_starts_to(triggers_);
    std::vector<Trie::Entry> exempt;
    for (const auto& piece : model.pieces) {
      if (piece.type != SentencePieceModel::Type::user_defined || piece.text.empty()) continue;
      exempt.push_back({piece.text, 0});
      if (collapse_spaces_ || !map_.empty()) triggers_.add(piece.text);
    }
    user_defined_ = Trie(std::move(exempt));
    if (escape_) triggers_.add(kMetaspace);
    if (collapse_spaces_) triggers_.add("  ");
  }

  std::string_view apply(std::string_view text, Scratch& out, Workspace& work) const override {
    if (dummy_prefix_) out.append(" ");
    bool after_space = collapse_spaces_;
    bool blank = collapse_spaces_;
    while (!text.empty()) {
      // The unchanged run has no U+2581, and no repeated spaces if those are collapsed.
      const size_t unchanged = triggers_.find(work.kernels, text, 0);
      const auto step =
          unchanged > 0 ? Step{unchanged, text.substr(0, unchanged)} : next_step(text);
      text.remove_prefix(step.length);
      std::string_view output = step.replacement;
      blank = blank && output == " ";
      if (after_space) output.remove_prefix(std::min(output.find_first_not_of(' '), output.size()));
      if (output.empty()) continue;
      after_space = collapse_spaces_ && output.back() == ' ';
      for (size_t at = 0;
           unchanged == 0 && escape_ && (at = output.find(kMetaspace)) != std::string_view::npos;) {
        out.append(output.substr(0, at));
        out.append(" ");
        output.remove_prefix(at + kMetaspace.size());
      }
      out.append(output);
    }
    if (collapse_spaces_) out.keep(out.text().data() + (out.text().find_last_not_of(' ') + 1));
    if (dummy_suffix_ && !blank) out.append(" ");
    return out.text();
  }

 private:
  using Step = CharacterMap::Rule;

  [[nodiscard]] Step next_step(std::string_view text) const {
    size_t length = user_defined_.longest(text).length;
    if (length == 0) {
      if (const Step rule = map_.match(text, CharacterMap::Prefer::longest); rule.length > 0) {
        return rule;
      }
      length = std::min(character_length(text.front()), text.size());
    }
    return {length, text.substr(0, length)};
  }

  CharacterMap map_;
  Trie user_defined_;  // Exempt from the map and from space collapsing.
  PairSet triggers_;   // Positions where the text may change.
  bool dummy_prefix_;
  bool dummy_suffix_;
  bool collapse_spaces_;
  bool escape_;
};

}  // namespace

NormalizerPtr normalize_as(const SentencePieceModel& model) {
  return std::make_unique<SentencePieceNormalizer>(model);
}

}  // namespace tokenmill
