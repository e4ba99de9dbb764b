#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "filter/quality/filters.hpp"

namespace tokenmill {

/// Applies the quality filters that are on, in FineWeb's order.
class QualityJudge {
 public:
  /// `rules` must outlive this.
  explicit QualityJudge(const QualityRules& rules) : rules_(rules) {}

  /// `text` must be valid UTF-8. `memory` is what a long text may take, and is free again
  /// afterwards. Throws MemoryShortage.
  std::optional<Drop> judge(std::string_view text, uint64_t memory) {
    using enum QualityFilter;
    if (!page_) page_ = std::make_unique<FilterScratch>();
    page_->start(text, memory);
    std::optional<Drop> drop;
    if (rules_.has(gopher_repetition)) drop = tokenmill::gopher_repetition(*page_, rules_);
    if (!drop && rules_.has(gopher_quality)) drop = tokenmill::gopher_quality(*page_, rules_);
    if (!drop && rules_.has(fineweb)) drop = fineweb_quality(*page_, rules_);
    if (page_->is_swollen()) page_.reset();
    return drop;
  }

 private:
  const QualityRules& rules_;
  std::unique_ptr<FilterScratch> page_;
};

}  // namespace tokenmill
