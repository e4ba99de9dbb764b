#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "document/document_builder.hpp"
#include "filter/record_selector.hpp"

namespace tokenmill {

/// Stands before another builder, and gives it only the records that are selected. A job that
/// selects nothing and keeps no field has none.
class SelectingBuilder final : public DocumentBuilder {
 public:
  SelectingBuilder(RecordSelector selector, std::unique_ptr<DocumentBuilder> builder,
                   DocumentSink& sink)
      : selector_(std::move(selector)), builder_(std::move(builder)), sink_(sink) {}

  Outcome build(const Record& record, std::string_view input, Tally& tally) override {
    if (const auto [drop, detail] = selector_.judge(record); drop) {
      ++tally.records_read;
      tally.replaced_characters += record.replaced;
      if (record.precedes_cut) ++tally.cuts;
      tally.drop(*drop);
      return {drop, detail};
    }
    sink_.set_fields(selector_.kept_values(record));
    const Outcome outcome = builder_->build(record, input, tally);
    if (!outcome.drop && selector_.lacks_kept_field(record)) ++tally.kept_fields_missing;
    return outcome;
  }

  void prefetch(const Record& record, std::string_view input) override {
    if (!selector_.judge(record).drop) builder_->prefetch(record, input);
  }

 private:
  RecordSelector selector_;
  std::unique_ptr<DocumentBuilder> builder_;
  DocumentSink& sink_;
};

}  // namespace tokenmill
