#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "export/document_stream.hpp"
#include "export/export_options.hpp"
#include "export/field_survey.hpp"

namespace tokenmill {

/// What one source gives to an export.
struct SourceShare {
  Amount exported;
  /// The tokens that it has on the chosen side.
  uint64_t available = 0;
};

struct Written {
  uint64_t sequences = 0;
  uint64_t documents_without_eos = 0;
};

/// What every rank knows of an export. A format calls `measure`, then `gather`, and then writes.
/// Nothing here touches the output. All ranks make each call.
class ExportJob {
 public:
  ExportJob(const Context& given_context, const ExportOptions& given_options);

  /// Divides the order into so many pieces, and returns what each has. It reads no ids.
  const std::vector<Amount>& measure(uint64_t pieces);
  /// After `measure`.
  [[nodiscard]] const std::vector<SourceShare>& shares() const { return shares_; }
  [[nodiscard]] Amount total() const;
  [[nodiscard]] uint64_t longest_document() const { return longest_; }

  /// Sets memory aside for a format's writer, or throws.
  void reserve_memory(uint64_t bytes);

  /// Checks every shard, and returns the documents of the pieces whose owner is this rank.
  std::unique_ptr<DocumentStream> gather(std::span<const uint32_t> owners);

  /// Throws unless this rank sees `path`, which the leader has made under a name with `token`.
  /// It does not communicate.
  void check_shared(const fs::path& path) const;

  /// Adds up what each rank's Tracers have counted.
  void count_written(Written own);
  [[nodiscard]] const Written& written() const { return written_; }

  /// A message from the leader alone.
  void tell(std::string_view message) const;

 private:
  [[nodiscard]] fs::path sort_folder() const;
  void announce_sort(const SortPlan& plan) const;

  MemoryBudget budget_;
  std::vector<Amount> pieces_;
  std::vector<SourceShare> shares_;
  uint64_t longest_ = 0;
  Written written_;

 public:
  const Context& context;
  const World& world;
  const ExportOptions& options;
  const ExportSources sources;
  const DocumentOrder order;
  const FieldSurvey fields;
  /// The same on all ranks. It tells this run's unfinished files from those of any other run.
  const uint64_t token;
};

}  // namespace tokenmill
