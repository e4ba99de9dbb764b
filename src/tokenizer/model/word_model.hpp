#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "tokenizer/engine/workspace.hpp"

namespace tokenmill {

/// For a model whose choices depend on the score of the text so far. The engine keeps that score
/// in the Workspace, also past the words that it finds in its cache.
struct RunningScore {
  /// What each id adds.
  std::vector<double> of_id;
  /// Cached words hold while the score is no further than this from zero.
  float limit = 0;
};

/// The last step: a word becomes ids.
class WordModel {
 public:
  virtual ~WordModel() = default;

  /// `word` is not empty. Returns whether the ids may be cached.
  virtual bool encode(std::string_view word, Workspace& work, IdList& ids) const = 0;

  [[nodiscard]] virtual const RunningScore* running_score() const { return nullptr; }
};

using WordModelPtr = std::unique_ptr<const WordModel>;

}  // namespace tokenmill
