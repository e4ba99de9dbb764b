#pragma once

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <string_view>

#include "prefix_set.hpp"
#include "sentencepiece/character_map.hpp"
#include "sentencepiece/model.hpp"

namespace tokenmill {

/// The library's normalization, as a stream and with one difference of spelling: where the library
/// writes U+2581 this writes a space, also for a U+2581 in the text. Most text then passes
/// unchanged, and words are shorter.
class Normalizer {
 public:
  explicit Normalizer(const SentencePieceModel& model);

  /// Calls `emit` with the normalized text, in stretches of whole characters.
  template <class Emit>
  void run(std::string_view text, Emit&& emit) const;

 private:
  /// Some bytes at the start of the text, and what they become.
  struct Step {
    size_t length;
    std::string_view output;
  };

  [[nodiscard]] Step next_step(std::string_view text) const;
  [[nodiscard]] size_t unchanged_prefix(std::string_view text) const;

  CharacterMap map_;
  PrefixSet user_defined_;  // Shielded from the map and from the merging of spaces.
  /// By pair of bytes: whether a step may start there that changes something.
  std::bitset<size_t{256} * 256> notable_;
  bool dummy_prefix_;
  bool dummy_suffix_;
  bool squeeze_;
  bool escape_;
};

template <class Emit>
void Normalizer::run(std::string_view text, Emit&& emit) const {
  if (text.empty()) return;
  // Spaces are held back until something else follows, since those at the end may have to go.
  size_t held_spaces = dummy_prefix_ ? 1 : 0;
  const auto release_spaces = [&] {
    constexpr std::string_view kSpaces = "                                ";
    for (; held_spaces > 0; held_spaces -= std::min(held_spaces, kSpaces.size())) {
      emit(kSpaces.substr(0, held_spaces));
    }
  };
  const auto put = [&](std::string_view stretch) {
    const size_t solid = stretch.find_last_not_of(' ') + 1;
    if (solid > 0) {
      release_spaces();
      emit(stretch.substr(0, solid));
    }
    held_spaces += stretch.size() - solid;
  };

  bool after_space = squeeze_;
  bool blank = squeeze_;
  while (!text.empty()) {
    const size_t unchanged = unchanged_prefix(text);
    const Step step = unchanged > 0 ? Step{unchanged, text.substr(0, unchanged)} : next_step(text);
    text.remove_prefix(step.length);
    std::string_view output = step.output;
    blank = blank && output == " ";
    if (after_space) output.remove_prefix(std::min(output.find_first_not_of(' '), output.size()));
    if (output.empty()) continue;
    after_space = squeeze_ && output.back() == ' ';
    if (unchanged == 0 && escape_) {
      for (size_t at = 0; (at = output.find(kSpaceMark)) != std::string_view::npos;) {
        put(output.substr(0, at));
        ++held_spaces;
        output.remove_prefix(at + kSpaceMark.size());
      }
    }
    put(output);
  }
  if (squeeze_) held_spaces = 0;
  if (dummy_suffix_ && !blank) ++held_spaces;
  release_spaces();
}

}  // namespace tokenmill
