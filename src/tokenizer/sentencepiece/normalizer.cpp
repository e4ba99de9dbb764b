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
        squeeze_(model.remove_extra_whitespaces),
        escape_(model.escape_whitespaces) {
    map_.add_starts_to(notable_);
    std::vector<Trie::Entry> shielded;
    for (const auto& piece : model.pieces) {
      if (piece.type != SentencePieceModel::Type::user_defined || piece.text.empty()) continue;
      shielded.push_back({piece.text, 0});
      if (squeeze_ || !map_.empty()) notable_.add(piece.text);
    }
    user_defined_ = Trie(std::move(shielded));
    if (escape_) notable_.add(kSpaceMark);
    if (squeeze_) notable_.add("  ");
  }

  std::string_view apply(std::string_view text, Scratch& out, Workspace& work) const override {
    if (dummy_prefix_) out.append(" ");
    bool after_space = squeeze_;
    bool blank = squeeze_;
    while (!text.empty()) {
      // It holds no two spaces in a row when those are to be merged, and never a U+2581.
      const size_t unchanged = notable_.find(work.kernels, text, 0);
      const auto step =
          unchanged > 0 ? Step{unchanged, text.substr(0, unchanged)} : next_step(text);
      text.remove_prefix(step.length);
      std::string_view output = step.replacement;
      blank = blank && output == " ";
      if (after_space) output.remove_prefix(std::min(output.find_first_not_of(' '), output.size()));
      if (output.empty()) continue;
      after_space = squeeze_ && output.back() == ' ';
      for (size_t at = 0;
           unchanged == 0 && escape_ && (at = output.find(kSpaceMark)) != std::string_view::npos;) {
        out.append(output.substr(0, at));
        out.append(" ");
        output.remove_prefix(at + kSpaceMark.size());
      }
      out.append(output);
    }
    if (squeeze_) out.keep(out.text().data() + (out.text().find_last_not_of(' ') + 1));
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
  Trie user_defined_;  // Shielded from the map and from the merging of spaces.
  PairSet notable_;    // Where a step may start that changes something.
  bool dummy_prefix_;
  bool dummy_suffix_;
  bool squeeze_;
  bool escape_;
};

}  // namespace

NormalizerPtr normalize_as(const SentencePieceModel& model) {
  return std::make_unique<SentencePieceNormalizer>(model);
}

}  // namespace tokenmill
