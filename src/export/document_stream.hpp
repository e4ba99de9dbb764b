#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "export/document_writer.hpp"
#include "export/order/document_order.hpp"

namespace tokenmill {

/// The documents that one rank writes, in the order of the export.
class DocumentStream {
 public:
  virtual ~DocumentStream() = default;

  /// The ranges must be this rank's pieces, in order. It does not communicate.
  virtual void read(SlotRange slots, DocumentWriter& writer) = 0;
};

/// For a sequential order. Checks all shards, and then reads each rank's own again as it is asked.
/// All ranks call it.
std::unique_ptr<DocumentStream> stream_in_sequence(const Context& context,
                                                   const ExportSources& sources,
                                                   const DocumentOrder& order);

/// Where the documents of any other order go, and what a rank may use to sort them.
struct SortPlan {
  /// For each piece of the order, the rank that writes it.
  std::span<const uint32_t> owners;
  uint64_t memory = 0;
  /// For what does not fit in that.
  fs::path folder;
};

/// Reads and checks every shard once, and sends each document to the rank that writes it. That rank
/// sorts what it gets. All ranks call it.
std::unique_ptr<DocumentStream> stream_sorted(const Context& context, const ExportSources& sources,
                                              const DocumentOrder& order, const SortPlan& plan);

/// The most disk space that a rank needs to sort so many arrays, of `bytes` in all. An array is
/// the ids, the mask or the fields of one document.
uint64_t space_to_sort(uint64_t arrays, uint64_t bytes, uint64_t memory, uint64_t ranks);

}  // namespace tokenmill
