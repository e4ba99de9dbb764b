#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "checkpoint/job_identity.hpp"
#include "commands/convert.hpp"
#include "commands/input_view.hpp"
#include "commands/sampling.hpp"
#include "core/memory_budget.hpp"
#include "dataset/layout.hpp"

namespace tokenmill {

/// What every rank knows before it converts anything. Making it checks all that can be checked
/// beforehand, and writes nothing.
struct Setup {
  Setup(const World& all_ranks, const ConvertOptions& given);

  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  }

  /// Turns a shortage of the share for records into the message that names a limit.
  [[noreturn]] void refuse_record(const MemoryShortage& shortage,
                                  const std::string& where = "") const;

  /// Throws unless the leader, while it converts nothing, has the memory to index so many shards.
  void check_room_to_index(uint64_t shards) const;

  std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
  const World& world;
  const ConvertOptions& options;
  Layout layout;
  MemoryBudget budget;
  InputList inputs;
  std::optional<InputView> view;
  uint64_t ignored_files = 0;
  std::unique_ptr<Tokenizer> tokenizer;
  Sampling sampling;
  std::optional<JobIdentity> identity;

 private:
  void list_and_share_inputs();
  void load_tokenizer(const TokenizerSource& source, uint64_t charged);
  void look_into_inputs();
  void share_shapes();
  bool holds_pairs(uint64_t memory) const;
  void charge_for_shards(uint64_t bytes);
  void agree_on_identity(const TokenizerSource& source);

  uint64_t shards_charged_ = 0;
};

}  // namespace tokenmill
