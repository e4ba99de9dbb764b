#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "checkpoint/shard_source.hpp"
#include "core/memory_budget.hpp"
#include "dataset/index.hpp"
#include "document/document_builder.hpp"
#include "input/record_reader.hpp"

namespace tokenmill {

/// Reads documents again from their origins, encodes them with no cuts and no cache, and throws if
/// the dataset has other ids or kept fields. The sample is evenly spaced, from the first document
/// to the last.
class InputCheck {
 public:
  struct Counts {
    uint64_t checked = 0;
    /// Those of them that only the tuned path could encode within the limit.
    uint64_t tuned = 0;
  };

  InputCheck(const Layout& layout, const Index& index, std::optional<uint64_t> sample,
             MemoryBudget budget);

  /// Shards must come in order, so that a compressed file is passed over once.
  void check_shard(size_t number);

  [[nodiscard]] Counts counts() const { return counts_; }

 private:
  [[nodiscard]] uint64_t sampled(uint64_t step) const;
  void open(const ShardReader& shard, const ShardSource& source, const std::string& path);
  [[nodiscard]] bool has_inner_origins() const;
  const Record* find_record(const std::string& member, uint64_t offset);
  bool is_as_input(const ShardReader& shard, uint64_t document, const Record* record);

  const Layout& layout_;
  const Index& index_;
  uint64_t sample_;
  uint64_t step_ = 0;
  MemoryBudget budget_;
  std::unique_ptr<Tokenizer> tokenizer_;
  std::unique_ptr<Encoder> plain_;
  std::unique_ptr<Encoder> tuned_;
  Counts counts_;
  bool has_remote_input_ = false;

  // Of the open input. The shards of a merge differ in their options.
  std::string named_;
  std::string options_json_;
  DocumentRules rules_;
  uint64_t memory_ = 0;
  InputList input_;
  std::optional<RecordReader> reader_;
  const Record* last_ = nullptr;
};

}  // namespace tokenmill
