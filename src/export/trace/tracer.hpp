#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "export/export_job.hpp"
#include "export/trace/manifest.hpp"

namespace tokenmill {

/// Stands before a format's writer. It ends the sequences, unless a Packer does, and gives `record`
/// a row for each document.
class Tracer final : public DocumentWriter {
 public:
  Tracer(const ExportJob& job, DocumentWriter& writer, Written& written,
         std::function<void(const SourceRow&)> record)
      : job_(job), writer_(writer), written_(written), record_(std::move(record)) {}

  void begin_document(uint64_t number) override {
    document_ = number;
    last_id_.reset();
    writer_.begin_document(number);
  }

  void add_ids(std::string_view ids) override {
    const size_t width = job_.sources.id_bytes();
    if (!ids.empty()) last_id_ = id_at(ids.substr(ids.size() - width), width);
    writer_.add_ids(ids);
  }

  void add_mask(std::string_view mask) override { writer_.add_mask(mask); }
  void add_fields(std::span<const KeptValue> values) override { writer_.add_fields(values); }

  void end_document(uint64_t tokens) override {
    writer_.end_document(tokens);
    if (last_id_ != job_.sources.eos()) ++written_.documents_without_eos;
    record_(
        {document_, tokens | (std::exchange(is_in_sequence_, true) ? SourceRow::kContinues : 0)});
    if (!job_.options.pack) end_sequence();
  }

  void end_sequence() override {
    writer_.end_sequence();
    ++written_.sequences;
    is_in_sequence_ = false;
  }

 private:
  const ExportJob& job_;
  DocumentWriter& writer_;
  Written& written_;
  std::function<void(const SourceRow&)> record_;
  uint64_t document_ = 0;
  std::optional<TokenId> last_id_;
  bool is_in_sequence_ = false;
};

}  // namespace tokenmill
