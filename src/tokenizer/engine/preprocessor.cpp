#include "tokenizer/engine/preprocessor.hpp"

#include <algorithm>
#include <set>

#include "core/error.hpp"

namespace tokenmill {

Preprocessor::Preprocessor(const TokenizerSpec& spec, Workspace& work)
    : spec_(spec), work_(work), normalized_{Scratch(work.budget), Scratch(work.budget)} {
  while (rewritten_.size() < spec.stages.size()) rewritten_.emplace_back(work.budget);
}

std::string_view Preprocessor::normalize(std::string_view text) {
  longest_normalized_ = text.size();
  for (const NormalizerPtr& normalizer : spec_.normalizers) {
    if (text.empty()) break;
    Scratch& out = normalized_[normalized_[0].holds(text) ? 1 : 0];
    out.clear();
    text = normalizer->apply(text, out, work_);
    longest_normalized_ = std::max(longest_normalized_, text.size());
  }
  return text;
}

std::vector<AddedToken> Preprocessor::added_tokens(bool normalized) {
  std::vector<AddedToken> tokens;
  std::set<std::string> texts;
  for (const AddedToken& token : spec_.added()) {
    if (token.normalized != normalized) continue;
    std::string& text = tokens.emplace_back(token).text;
    if (normalized) text = normalize(token.text);
    if (text.empty() || !texts.insert(text).second) {
      throw Error("its added token {} is empty or the same as another once it is normalized",
                  json_string(token.text));
    }
  }
  return tokens;
}

uint64_t Preprocessor::copies(const TokenizerSpec& spec) {
  const auto rewrites = [](const Stage& stage) { return stage.rewrite != nullptr; };
  const auto whole = std::find_if_not(spec.stages.begin(), spec.stages.end(), rewrites);
  // The last rewriting stage may turn each space into three bytes.
  return std::min<uint64_t>(spec.normalizers.size(), 2) +
         3 * static_cast<uint64_t>(whole - spec.stages.begin()) / 2;
}

uint64_t Preprocessor::memory_for(std::string_view text) {
  constexpr size_t kSlice = 1024;
  uint64_t bytes = 0;
  while (!text.empty()) {
    const size_t length = character_start(text, kSlice);
    normalize(text.substr(0, length));
    bytes += longest_normalized_;
    text.remove_prefix(length);
  }
  return copies(spec_) * bytes;
}

void Preprocessor::release() {
  for (Scratch& scratch : normalized_) scratch.release();
  for (Scratch& scratch : rewritten_) scratch.release();
  work_.spare.release();
}

}  // namespace tokenmill
