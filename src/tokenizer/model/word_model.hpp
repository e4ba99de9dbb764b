#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "tokenizer/engine/workspace.hpp"
#include "tokenizer/split/wide_cuts.hpp"

namespace tokenmill {

/// For a model whose output depends on the cumulative score of the preceding text. The engine keeps
/// that score in the Workspace and updates it for cache hits too.
struct RunningScore {
  /// The score of each id.
  std::vector<double> of_id;
  /// Cached ids are valid while the absolute value of the score is at most this.
  float limit = 0;
};

/// The last step of the pipeline: encodes one word.
class WordModel {
 public:
  virtual ~WordModel() = default;

  /// `word` is not empty. Returns whether the ids may be cached.
  virtual bool encode(std::string_view word, Workspace& work, IdList& ids) const = 0;

  [[nodiscard]] virtual const RunningScore* running_score() const { return nullptr; }

  /// Where a word can be cut without changing its ids, if the model can tell.
  [[nodiscard]] virtual std::optional<WideCuts> wide_cuts() const { return {}; }
};

using WordModelPtr = std::unique_ptr<const WordModel>;

}  // namespace tokenmill
